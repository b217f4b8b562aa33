//! Reading profiles, and fitting them.

use mrsim_queuing::units::{Bytes, Duration};
use mrsim_queuing::{Profile, read_observations};

const CLEAN: &str = "input,reduces,map,shuffle,reduce
10 GB,10,7.5 s,2 s,3 s
20 GB,10,8.5 s,4 s,5 s
30 GB,10,8 s,3 s,7 s
";

#[test]
fn the_fit_is_the_least_squares_line() {
    let profile = Profile::fit(&read_observations(CLEAN, None).unwrap());
    // By hand: the shuffle is 2 + x / 2 with an R² of 1/4, and the reduce exactly 1 + 2x.
    let means = profile.service_times(Bytes(200_000_000_000), 20).map(|time| time.mean());
    assert_eq!(means, [8, 7, 21].map(Duration::from_secs));
    let quality = profile.fits.map(|fit| fit.r_squared.map(|share| (share * 1e6).round() / 1e6));
    assert_eq!(quality, [None, Some(0.25), Some(1.0)]);
}

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let variants = [
        CLEAN.replace('\n', "\r\n\r\n,,,,\r\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " ; ").replace('.', ","),
        format!("Runs, of last week\n\n{}", CLEAN.replace("input", " INPUT").replace("map", "Map")),
        "Input (GB),Reduces,map_s,Shuffle [ms],reduce_s,note\n10,10,7.5,2000,3,a\n20,10,8.5,4000,5\n30,10,8,3000,7".into(),
    ];
    for text in variants {
        assert_eq!(read_observations(&text, None), read_observations(CLEAN, None), "{text}");
    }
}

#[test]
fn a_bad_row_is_named_with_its_remedy() {
    for (good, bad, remedy) in [
        ("8.5 s", "8.5", "has no unit"),
        ("8.5 s", "\"8,500 ms\"", "ambiguous"),
        ("8.5 s", "8,5 s", "more cells"),
        ("20 GB,10", "20 GB,", "number of reduces"),
    ] {
        let text = CLEAN.replace(good, bad).replace("\n20", "\n\n20");
        let error = read_observations(&text, None).unwrap_err();
        assert!(error.line == 4 && error.problem.contains(remedy), "{error}");
    }
}
