//! SWIM traces as people save them.

use mrsim_import::swim::{self, Row, Rule};
use mrsim_import::tasks::{Application, Era, Input, Job, Settings, units::Bytes};

const CLEAN: &str = "a\t5\t5\t1000\t200\t30\nb\t9\t4\t0\t0\t5000000000\n";

fn parse(text: &str) -> Result<Vec<Row>, mrsim_import::LineError> {
    swim::parse(text, usize::MAX)
}

#[test]
fn ordinary_variants_read_as_the_clean_file() {
    let variants = [
        CLEAN.replace('\n', "\r\n\r\n"),
        CLEAN.replace('\t', ";") + ";;;;;\n",
        CLEAN.replace('\t', " , "),
        CLEAN.replace('\t', "   "),
        CLEAN.replace('\n', "\tin\t\t\n"),
        CLEAN.replace("5000000000", "\"5E+09\""),
        format!("{CLEAN}Total\t14\t9\t1000\t200\t5000000030\n"),
        CLEAN.replace('a', "\ta").replace('b', "\tb"),
        "Output,Job,Input,Shuffle,Submit time\n30,a,1000,200,5\n5000000000,b,0,0,9".to_owned(),
        format!("job name submit time gap input shuffle output\n{}", CLEAN.replace('\t', " ")),
        format!(
            "Our jobs in 2009\n\nname\tsubmit\tgap\tinput\tshuffle\toutput\n# sampled\n{CLEAN}"
        ),
    ];
    for variant in variants {
        assert_eq!(parse(&variant), parse(CLEAN), "{variant}");
    }
}

#[test]
fn jobs_without_names_are_numbered_and_rows_past_the_most_are_not_read() {
    let rows = swim::parse(&(CLEAN.replace(['a', 'b'], "") + "damaged"), 2).unwrap();
    assert_eq!((rows[1].name.as_str(), rows[1].output), ("job1", Bytes(5_000_000_000)));
}

#[test]
fn errors_name_the_line_and_the_column() {
    let error = |text: &str| parse(text).unwrap_err().to_string();
    assert!(
        error(&format!("{CLEAN}\r\n\r\nc\t1\t1\t-4\t0\t0\r\n"))
            .starts_with("line 5: the input column has \"-4\"")
    );
    assert!(error(&format!("{CLEAN}c\t1\t1")).starts_with("line 3: the row has 3 columns"));
    assert!(error("the job time gap output shuffle input\na 1 1 1 1 1").contains("another order"));
    assert!(error("").contains("no job"));
}

#[test]
fn sizes_become_tasks_by_the_rule() {
    let (input, settings) = (Input::one_file(Bytes::ZERO), Settings::defaults(Era::Classic));
    let template = Job { name: String::new(), input, app: Application::SORT, settings };
    let rows = parse(&format!("{CLEAN}c\t9\t0\t67108865\t1\t9000000000000\n")).unwrap();
    let tasks = rows
        .iter()
        .map(|row| Rule::default().job(row, &template))
        .map(|job| (job.maps(), job.settings.reduces));
    assert_eq!(tasks.collect::<Vec<_>>(), [(1, 1), (5, 0), (2, 999)]);
}
