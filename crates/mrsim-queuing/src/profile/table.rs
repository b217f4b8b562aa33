//! Observations from a CSV file, as people and spreadsheets save it.

use std::{fmt::Display, str::FromStr};

use csv::{ReaderBuilder, StringRecord, Trim};

use super::{Observation, Profile, Timing};

/// What is wrong with a line of a profile, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct CsvError {
    /// Counted from 1.
    pub line: u64,
    /// The cause and the remedy.
    pub problem: String,
}

/// The words of a heading, such as `Map deviation (ms)`, in lower case.
fn words(heading: &str) -> Vec<String> {
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

struct Column {
    name: &'static str,
    place: usize,
    /// What the heading gives for cells that are bare numbers.
    unit: String,
}

struct Header {
    columns: Vec<Column>,
    width: usize,
    decimal_comma: bool,
}

const DEVIATIONS: [&str; 3] = ["map_deviation", "shuffle_deviation", "reduce_deviation"];

impl Header {
    /// `None` if the record is not the header. Columns of other names are passed over.
    fn of(record: &StringRecord, delimiter: u8) -> Option<Self> {
        let column = |(place, heading): (usize, &str)| {
            let words = words(heading);
            let mut names =
                DEVIATIONS.into_iter().chain(Profile::STATIONS).chain(["input", "reduces"]);
            names.find_map(|name| {
                let unit = words.strip_prefix(&self::words(name)[..])?.concat();
                let is_unit = format!("1 {unit}").parse::<mrsim_units::Duration>().is_ok()
                    || format!("1 {unit}").parse::<mrsim_units::Bytes>().is_ok();
                (unit.is_empty() || is_unit).then_some(Column { name, place, unit })
            })
        };
        let columns = record.iter().enumerate().filter_map(column).collect();
        let header = Self { columns, width: record.len(), decimal_comma: delimiter == b';' };
        (header.column("input").is_some() && header.column("map").is_some()).then_some(header)
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    fn cell<T: FromStr<Err: Display>>(
        &self,
        record: &StringRecord,
        name: &str,
    ) -> Result<Option<T>, String> {
        let Some(column) = self.column(name) else { return Ok(None) };
        let Some(cell) = record.get(column.place).filter(|cell| !cell.is_empty()) else {
            return Ok(None);
        };
        let groups_thousands = cell.split(',').nth(1).is_some_and(|after| {
            after.chars().take_while(char::is_ascii_digit).count() == 3 || cell.contains('.')
        });
        if cell.contains(',') && (groups_thousands || !self.decimal_comma) {
            return Err(format!("{name}: the comma in {cell:?} is ambiguous; write as in 1234.5"));
        }
        let text = cell.replace(',', ".");
        let (unit, bare) = (&column.unit, text.parse::<f64>().is_ok());
        if bare && unit.is_empty() && name != "reduces" {
            let example = if name == "input" { "GB" } else { "s" };
            return Err(format!(
                "{name}: {cell} has no unit; add one, or head the column \"{name} ({example})\""
            ));
        }
        let text = if bare { format!("{text} {unit}") } else { text };
        text.trim().parse().map(Some).map_err(|error| format!("{name}: {error}"))
    }

    fn read(&self, record: &StringRecord, reduces: Option<u32>) -> Result<Observation, String> {
        if record.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err("this row has more cells than the header; check its commas".to_owned());
        }
        let mut timings = [None; 3];
        for (station, timing) in timings.iter_mut().enumerate() {
            let deviation = self.cell(record, DEVIATIONS[station])?;
            let mean = self.cell(record, Profile::STATIONS[station])?;
            *timing = mean.map(|mean| Timing { mean, deviation });
        }
        let count =
            self.cell::<f64>(record, "reduces").ok().map(|count| count.or(reduces.map(f64::from)));
        let reduces = match count {
            Some(Some(count)) if count >= 0.0 && count.fract() == 0.0 => count as u32,
            Some(None) if timings[1..] == [None, None] => 0,
            _ => return Err("reduces: give the run's number of reduces, as a whole number".into()),
        };
        let input = self.cell(record, "input")?.ok_or("input is empty; give the run's size")?;
        Ok(Observation { input, reduces, timings })
    }
}

/// Reads the columns `input`, `reduces`, `map`, `shuffle` and `reduce`, and deviations such as
/// `map_deviation`. Units stand in the cells or in the headings. Rows above the header are passed
/// over. `reduces` is for rows that do not give theirs.
///
/// # Errors
/// If there is no header, or for the first row that cannot be read.
pub fn read_observations(text: &str, reduces: Option<u32>) -> Result<Vec<Observation>, CsvError> {
    // The reader counts neither empty lines nor a lone CR as an editor does.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    for delimiter in *b",;\t|" {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        let Some(header) = records.find_map(|record| Header::of(&record, delimiter)) else {
            continue;
        };
        let read = |record: StringRecord| {
            header.read(&record, reduces).map_err(|problem| {
                let (line, byte) = record.position().map_or((1, 0), |at| (at.line(), at.byte()));
                let skipped = text.bytes().skip(byte as usize).take_while(|&byte| byte == b'\n');
                CsvError { line: line + skipped.count() as u64, problem }
            })
        };
        let is_data = |record: &StringRecord| {
            record.iter().any(|cell| !cell.is_empty()) && !record.as_slice().starts_with('#')
        };
        return records.filter(is_data).map(read).collect();
    }
    let problem = "there is no header; start with the line input,reduces,map,shuffle,reduce";
    Err(CsvError { line: 1, problem: problem.to_owned() })
}
