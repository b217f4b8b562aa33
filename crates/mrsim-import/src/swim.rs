//! SWIM traces: a row for each job, with its time of submission and three sizes.

use std::collections::BTreeSet;

use mrsim_tasks::{Input, Job, Volume};
use mrsim_units::{Bytes, Duration};

use crate::{LineError, text};

const COLUMNS: &str = "name, submit, gap, input, shuffle, output";
const SIZES: [&str; 3] = ["input", "shuffle", "output"];

/// One job of a trace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// Its name.
    pub name: String,
    /// When it was submitted, from the start of the trace.
    pub submit: Duration,
    /// What its maps read.
    pub input: Bytes,
    /// What its reduces fetched.
    pub shuffle: Bytes,
    /// What it wrote.
    pub output: Bytes,
}

/// Reads the first `most` jobs of a trace: name, submit second, gap, input bytes, shuffle bytes and
/// output bytes, and then any other columns. A header may give them in another order. Tabs,
/// semicolons, commas or spaces separate them. Titles, totals, empty rows and `#` comments are
/// passed over.
///
/// # Errors
/// For the first row that is not a job, or if there is no job.
pub fn parse(text: &str, most: usize) -> Result<Vec<Row>, LineError> {
    let fills_a_row = |&separator: &u8| {
        text.lines().any(|line| line.trim_end().matches(char::from(separator)).count() >= 4)
    };
    let separator = b"\t;,".iter().copied().find(fills_a_row).unwrap_or(b' ');
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).comment(Some(b'#'));

    let (mut reader, mut record) = (reader.from_reader(text.as_bytes()), csv::StringRecord::new());
    let (mut header, mut rows) = (None, Vec::new());
    while rows.len() < most && reader.read_record(&mut record).unwrap_or(false) {
        let cells = record.iter().map(str::trim);
        let cells: Vec<_> = cells.filter(|cell| separator != b' ' || !cell.is_empty()).collect();
        let Some(first) = cells.iter().position(|cell| !cell.is_empty()) else { continue };
        if rows.is_empty() && cells.iter().skip(1).filter(|cell| is_number(cell)).count() < 2 {
            header = Layout::of_header(&cells).map(|layout| (layout, cells.len())).or(header);
        } else if !text::is_total(cells[first]) {
            let layout = match header {
                Some((layout, width)) if separator != b' ' || width == cells.len() => Ok(layout),
                // Between spaces, headings of several words are out of step with their columns.
                Some((layout, _)) if !layout.sizes.is_sorted() => {
                    Err(format!("the header has another order; put the columns as {COLUMNS}"))
                }
                _ => Ok(Layout::usual(&cells, first)),
            };
            rows.push(layout.and_then(|it| it.row(&cells, rows.len())).map_err(|problem| {
                let read = text[..reader.position().byte() as usize].trim_end_matches(['\r', '\n']);
                LineError { line: read.lines().count() as u64, problem }
            })?);
        }
    }
    let problem = format!("there is no job; each row needs the columns {COLUMNS}");
    if rows.is_empty() { Err(LineError { line: 1, problem }) } else { Ok(rows) }
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

/// Where a row's values stand.
#[derive(Clone, Copy)]
struct Layout {
    name: Option<usize>,
    submit: usize,
    /// Input, shuffle and output.
    sizes: [usize; 3],
}

impl Layout {
    /// SWIM's order. Empty cells before the `first` are a margin, but for one that is the name.
    fn usual(cells: &[&str], first: usize) -> Self {
        let name = if is_number(cells[first]) { 0 } else { first };
        Self { name: Some(name), submit: name + 1, sizes: [name + 3, name + 4, name + 5] }
    }

    /// None for a title, or for a header that names too little to go by.
    fn of_header(cells: &[&str]) -> Option<Self> {
        let headings: Vec<_> = cells.iter().map(|cell| cell.to_lowercase()).collect();
        let find = |words: &[&str]| {
            let says =
                |heading: &String, words: &[&str]| words.iter().any(|it| heading.contains(it));
            headings.iter().position(|it| says(it, words) && !says(it, &["gap", "inter", "path"]))
        };
        let sizes = [find(&[SIZES[0]])?, find(&[SIZES[1]])?, find(&[SIZES[2]])?];
        let submit = find(&["submi", "arriv", "start", "time"]).unwrap_or(1);
        let numbers = BTreeSet::from([submit, sizes[0], sizes[1], sizes[2]]);
        let name = find(&["name", "job", "id"]).or(Some(0)).filter(|it| !numbers.contains(it));
        (numbers.len() == 4).then_some(Self { name, submit, sizes })
    }

    fn row(self, cells: &[&str], index: usize) -> Result<Row, String> {
        let number = |column: usize, name: &str, unit: &str, most: f64| {
            let cell = cells.get(column).ok_or_else(|| {
                format!("the row has {} columns; it needs {COLUMNS}", cells.len())
            })?;
            let number = cell.parse().ok().filter(|number| (0.0..=most).contains(number));
            number.ok_or_else(|| format!("the {name} column has {cell:?}; write {unit} from 0 to {most:e}, without separators"))
        };
        let size = |which: usize| {
            let bytes: f64 = number(self.sizes[which], SIZES[which], "whole bytes", 1e18)?;
            let whole = (bytes.fract() == 0.0).then_some(Bytes(bytes as u64));
            whole.ok_or_else(|| {
                format!("the {} column has a fraction; write whole bytes", SIZES[which])
            })
        };
        let name = self.name.and_then(|column| cells.get(column)).filter(|name| !name.is_empty());
        Ok(Row {
            name: name.map_or_else(|| format!("job{index}"), |&name| name.to_owned()),
            submit: Duration::from_secs_f64(number(self.submit, "submit", "seconds", 1e10)?),
            input: size(0)?,
            shuffle: size(1)?,
            output: size(2)?,
        })
    }
}

/// How a row's sizes become tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rule {
    /// There is a map for each block, and enough of them that none writes more than this.
    pub most_per_map: Bytes,
    /// There is a reduce for so much shuffle or output, whichever is larger.
    pub per_reduce: Bytes,
    /// But no more than so many.
    pub most_reduces: u32,
}

impl Default for Rule {
    fn default() -> Self {
        Self { most_per_map: Bytes::gib(1), per_reduce: Bytes::gib(1), most_reduces: 999 }
    }
}

impl Rule {
    /// The job of a row, with the costs and settings of `template`. Without a shuffle it is map-only.
    pub fn job(&self, row: &Row, template: &Job) -> Job {
        let mut job = Job { name: row.name.clone(), ..template.clone() };
        let reduces =
            row.shuffle.max(row.output).pieces(self.per_reduce).min(self.most_reduces.into())
                as u32;
        let (emitted, reduces) =
            if row.shuffle > Bytes::ZERO { (row.shuffle, reduces) } else { (row.output, 0) };
        let maps =
            row.input.pieces(job.settings.block_size).max(emitted.pieces(self.most_per_map)).max(1);
        (job.input, job.settings.reduces) = (Input::equal_splits(row.input, maps), reduces);
        (job.app.map.output, job.app.reduce.output) =
            (Volume::Total(emitted), Volume::Total(row.output));
        job
    }
}
