//! SWIM traces: a row for each job, with its time of submission and three sizes.

use mrsim_tasks::{Input, Job, Volume};
use mrsim_units::{Bytes, Duration};

use crate::LineError;

const COLUMNS: [&str; 6] = ["name", "submit", "gap", "input", "shuffle", "output"];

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

/// Reads a trace: name, submit second, gap, input bytes, shuffle bytes and output bytes, and then
/// any other columns. Tabs, semicolons, commas or spaces separate them. Lines of text above the
/// first job, empty rows and `#` comments are passed over.
///
/// # Errors
/// For the first row that is not a job, or if there is no job.
pub fn parse(text: &str) -> Result<Vec<Row>, LineError> {
    let fills_a_row = |&separator: &u8| {
        text.lines().any(|line| line.trim().matches(char::from(separator)).count() >= 5)
    };
    let separator = b"\t;,".iter().copied().find(fills_a_row).unwrap_or(b' ');
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).comment(Some(b'#'));

    let (mut reader, mut record, mut rows) =
        (reader.from_reader(text.as_bytes()), csv::StringRecord::new(), Vec::new());
    while reader
        .read_record(&mut record)
        .map_err(|error| LineError { line: reader.position().line(), problem: error.to_string() })?
    {
        let cells: Vec<_> = record
            .iter()
            .map(str::trim)
            .filter(|cell| separator != b' ' || !cell.is_empty())
            .collect();
        let numbers = cells.iter().skip(1).filter(|cell| cell.parse::<f64>().is_ok()).count();
        let parsed = match () {
            () if cells.iter().all(|cell| cell.is_empty()) => Ok(()),
            () if rows.is_empty() && numbers < 2 => check_header(&cells),
            () => row(&cells).map(|row| rows.push(row)),
        };
        let read = text[..reader.position().byte() as usize].trim_end_matches(['\r', '\n']);
        parsed.map_err(|problem| LineError { line: read.lines().count() as u64, problem })?;
    }
    let problem = format!("there is no job; each row needs the columns {}", COLUMNS.join(", "));
    if rows.is_empty() { Err(LineError { line: 1, problem }) } else { Ok(rows) }
}

/// Columns are read by position, so a header that says otherwise must not pass.
fn check_header(cells: &[&str]) -> Result<(), String> {
    let position = |name: &str| cells.iter().position(|cell| cell.to_lowercase().contains(name));
    let is_header =
        COLUMNS[3..].iter().all(|name| position(name).is_some()) && cells.len() >= COLUMNS.len();
    let misplaced = [1, 3, 4, 5]
        .into_iter()
        .any(|column| position(COLUMNS[column]).is_some_and(|found| found != column));
    if is_header && misplaced {
        Err(format!("the columns are in another order; put them as {}", COLUMNS.join(", ")))
    } else {
        Ok(())
    }
}

fn row(cells: &[&str]) -> Result<Row, String> {
    if cells.len() < COLUMNS.len() {
        return Err(format!(
            "the row has {} columns; it needs {}",
            cells.len(),
            COLUMNS.join(", ")
        ));
    }
    let number = |column: usize, unit: &str, most: f64| {
        let (name, cell) = (COLUMNS[column], cells[column]);
        let number = cell.parse().ok().filter(|number| (0.0..=most).contains(number));
        number.ok_or_else(|| format!("the {name} column has {cell:?}; write {unit} from 0 to {most:e}, without separators"))
    };
    let size = |column| {
        let bytes: f64 = number(column, "whole bytes", 1e18)?;
        let is_grouped = bytes.fract() != 0.0;
        if is_grouped {
            Err(format!("the {} column has a fraction; write whole bytes", COLUMNS[column]))
        } else {
            Ok(Bytes(bytes as u64))
        }
    };
    let submit = Duration::from_secs_f64(number(1, "seconds", 1e10)?);
    Ok(Row {
        name: cells[0].to_owned(),
        submit,
        input: size(3)?,
        shuffle: size(4)?,
        output: size(5)?,
    })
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
