//! Quantities as people write them.

use mrsim_units::{Bytes, Duration, Frequency, Rate, Time};
use proptest::{prelude::*, test_runner::RngSeed};

#[test]
fn sizes_take_any_ordinary_spelling() {
    for text in
        ["128 MiB", "128mib", " 128  Mi ", "0.125 GiB", "134_217_728 bytes", "128 mebibytes"]
    {
        assert_eq!(text.parse(), Ok(Bytes(1 << 27)), "{text}");
    }
    assert_eq!("1e3 gb".parse(), Ok(Bytes(1_000_000_000_000)));
    assert_eq!("0".parse(), Ok(Bytes::ZERO));
}

#[test]
fn rates_tell_bits_from_bytes() {
    for text in ["1 Gbps", "1gbps", "1000Mbit/s", "1 Gb/s", "125 MB/s", "125 MBps", "1 Gbit"] {
        assert_eq!(text.parse(), Ok(Rate::gbps(1.0)), "{text}");
    }
    assert_eq!("1 mib/s".parse(), Ok(Rate::from_bytes_per_second(1_048_576.0)));
}

#[test]
fn durations_add_their_terms() {
    for text in ["1.5 h", "90 min", "1h30m", "1 hour 29 min 60 s", "5.4e3 seconds"] {
        assert_eq!(text.parse(), Ok(Duration::from_secs(5400)), "{text}");
    }
    assert_eq!("2500 mhz".parse(), Ok(Frequency::ghz(2.5)));
}

#[test]
fn errors_name_the_choices() {
    let size = |text: &str| text.parse::<Bytes>().unwrap_err().to_string();
    assert_eq!(size("128m"), r#""128m" is ambiguous; write "128 MB" or "128 MiB""#);
    assert!(size("128").contains("has no unit"));
    assert!(size("1,5 GB").contains("comma"));
    assert!(size("-1 GB").contains("negative"));
    assert!(size("1e30 GB").contains("too large"));
    assert!(size("NaN GB").contains("not a number"));
    assert!("200000 d 200000 d".parse::<Duration>().unwrap_err().to_string().contains("too large"));
    let rate = "1 gb/s".parse::<Rate>().unwrap_err().to_string();
    assert_eq!(rate, r#""1 gb/s" is ambiguous; write "1 Gbit/s" or "1 GB/s""#);
}

#[test]
fn display_is_short() {
    assert_eq!(Bytes::gib(72).to_string(), "77.3 GB");
    assert_eq!(format!("{:#}", Bytes::gib(72)), "72 GiB");
    assert_eq!(Duration::from_millis(301_200).to_string(), "301 s");
    assert_eq!(Duration::from_secs(86_399).to_string(), "24 h 0 min");
    assert_eq!([Bytes::mib(128).exact(), Rate::gbps(10.0).exact()], ["128 MiB", "10 Gbps"]);
}

#[test]
fn ticks_keep_their_beat() {
    let at = |seconds| Time::at(Duration::from_secs(seconds));
    let ticks = [0, 2, 3, 7, 8].map(|now| at(now).next_tick(at(2), Duration::from_secs(5)));
    assert_eq!(ticks, [2, 2, 7, 7, 12].map(at));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_shown_reads_back(number in 1..u64::MAX / 2, shift in 0..62_u32) {
        let number = u64::max(number >> shift, 1);
        let (size, span) = (Bytes(number), Duration::from_nanos(number));
        prop_assert!((size.to_string().parse::<Bytes>()? / size - 1.0).abs() < 0.01);
        prop_assert!((span.to_string().parse::<Duration>()? / span - 1.0).abs() < 0.01);
    }

    #[test]
    fn exact_text_reads_back_the_same(digits in 0..1_u64 << 53, shift in 0..53_u32, round in 0..4_u32) {
        let number = (digits >> shift) / 1000_u64.pow(round) * 1000_u64.pow(round);
        let (rate, clock) = (Rate::gbps(number as f64 / 7e9), Frequency::ghz(number as f64 / 7e9));
        prop_assert_eq!(Bytes(number).exact().parse(), Ok(Bytes(number)));
        prop_assert_eq!(Duration::from_nanos(number).exact().parse(), Ok(Duration::from_nanos(number)));
        prop_assert_eq!((rate.exact().parse(), clock.exact().parse()), (Ok(rate), Ok(clock)));
    }

    #[test]
    fn errors_quote_any_text_safely(text in "[0-9.e]{0,3}(?s:.){0,4}(b/s|ps|B)?") {
        let errors = [text.parse::<Bytes>().err(), text.parse::<Rate>().err(), text.parse::<Duration>().err()];
        for error in errors.into_iter().flatten() {
            prop_assert!(!error.to_string().contains(char::is_control));
        }
    }
}
