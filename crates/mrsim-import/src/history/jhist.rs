//! `.jhist` files: a line that names the encoding, a line with the schema, then bare events.

use super::avro::{Fault, Schema};
use super::{draft::Draft, event::Event, stream::Stream};
use crate::{FileError, Place, json};

/// Reads the file's job, or each job of files that were joined.
pub(super) fn read(stream: &mut Stream) -> Result<Vec<Draft>, FileError> {
    let mut jobs = Vec::new();
    while let Some(encoding) = header(stream)? {
        let mut job = Draft::default();
        events(stream, &encoding, &mut job)?;
        jobs.push(job);
    }
    Ok(jobs)
}

enum Encoding {
    Json,
    Binary(Schema),
}

fn header(stream: &mut Stream) -> Result<Option<Encoding>, FileError> {
    let (mut start, mut is_binary) = (0, None);
    while let Some(end) = stream.line_end(start)? {
        let line = stream.window()[start..end].trim_ascii();
        let encoding = match (is_binary, line) {
            (None, b"Avro-Json" | b"Avro-Binary") => {
                is_binary = Some(line == b"Avro-Binary");
                None
            }
            (None, _) | (_, b"") => None,
            (Some(false), _) => Some(Encoding::Json),
            (Some(true), _) => Some(Encoding::Binary(Schema::parse(line).ok_or_else(|| {
                stream.place(start).error("is not the schema of a job history; copy the file again")
            })?)),
        };
        if encoding.is_some() {
            stream.consume(end);
            return Ok(encoding);
        }
        start = end;
    }
    Ok(None)
}

fn events(stream: &mut Stream, encoding: &Encoding, job: &mut Draft) -> Result<(), FileError> {
    let mut count = 0_u64;
    loop {
        let window = stream.window();
        let damage = match decode(encoding, window) {
            Ok((event, length)) => {
                event.apply(job);
                stream.consume(length);
                count += 1;
                continue;
            }
            Err(_) if window.trim_ascii_start().starts_with(b"Avro-") => return Ok(()),
            Err(damage) => damage,
        };
        // Even damage may be no more than the end of the file, so look further before judging it.
        let rest = window.trim_ascii();
        let is_last_line = matches!(encoding, Encoding::Json) && !rest.contains(&b'\n');
        let (is_blank, length) = (rest.is_empty(), window.len());
        match damage {
            Damage::Json(error) if !is_last_line => {
                let line = stream.place(0).line.map(|first| first + error.line() as u64 - 1);
                let place = Place { line, ..Place::file(stream.file) };
                return Err(place.error(json::problem(&error, "a job history")));
            }
            Damage::Binary if !is_blank => {
                let problem =
                    format!("event {} is damaged; copy the file again, as binary", count + 1);
                return Err(Place::file(stream.file).error(problem));
            }
            _ if stream.widen()? => {}
            _ => {
                stream.is_cut_off |= !is_blank;
                stream.consume(length);
                return Ok(());
            }
        }
    }
}

enum Damage {
    Incomplete,
    Json(serde_json::Error),
    Binary,
}

/// The first event in `bytes`, and its length.
fn decode<'a>(encoding: &Encoding, bytes: &'a [u8]) -> Result<(Event<'a>, usize), Damage> {
    match encoding {
        Encoding::Binary(schema) => schema.decode(bytes).map_err(|fault| match fault {
            Fault::Incomplete => Damage::Incomplete,
            Fault::Damaged => Damage::Binary,
        }),
        Encoding::Json => {
            let mut events = serde_json::Deserializer::from_slice(bytes).into_iter();
            match events.next() {
                Some(Ok(event)) => Ok((event, events.byte_offset())),
                Some(Err(error)) if !error.is_eof() => Err(Damage::Json(error)),
                _ => Err(Damage::Incomplete),
            }
        }
    }
}
