use std::time::Duration;

use rowsync::{Period, Schedule};

use crate::rig::at;

fn parse(keys: &str) -> Result<Schedule, String> {
    toml::from_str(keys).map_err(|error| error.message().to_owned())
}

/// The next runs in New York, where 2027's clocks go forward on 14 March and back on 7 November.
fn runs(keys: &str, after: &str, count: usize) -> Vec<String> {
    let schedule = parse(&format!("{keys}\ntime_zone = 'America/New_York'")).unwrap();
    let runs = std::iter::successors(Some(at(after)), |last| schedule.next_after(*last));
    runs.skip(1).take(count).map(|run| run.to_string()[5..16].to_owned()).collect()
}

#[test]
fn a_time_that_the_clocks_skip_runs_once_they_have_changed() {
    assert_eq!(runs("daily = '02:30'", "2027-03-13T00:00:00Z", 3), ["03-13T07:30", "03-14T07:00", "03-15T06:30"]);
    assert_eq!(runs("cron = '30 2,14 * * *'", "2027-03-14T00:00:00Z", 2), ["03-14T07:00", "03-14T18:30"]);
}

#[test]
fn a_time_that_occurs_twice_runs_once() {
    assert_eq!(runs("daily = '1:30'", "2027-11-06T00:00:00Z", 3), ["11-06T05:30", "11-07T05:30", "11-08T06:30"]);
    assert_eq!(runs("cron = '30 1,13 * * *'", "2027-11-07T00:00:00Z", 2), ["11-07T05:30", "11-07T18:30"]);
    // A restart within the repeated hour does not bring it back.
    assert_eq!(runs("daily = '01:30'", "2027-11-07T06:10:00Z", 1), ["11-08T06:30"]);
}

#[test]
fn hourly_runs_stay_an_hour_apart_through_both_changes() {
    for keys in ["every = '1h'", "cron = '0 * * * *'"] {
        assert_eq!(runs(keys, "2027-03-14T05:00:00Z", 3), ["03-14T06:00", "03-14T07:00", "03-14T08:00"], "{keys}");
        assert_eq!(runs(keys, "2027-11-07T04:00:00Z", 3), ["11-07T05:00", "11-07T06:00", "11-07T07:00"], "{keys}");
    }
}

#[test]
fn cron_knows_weekdays_and_a_start_just_after_its_time() {
    let runs = runs("cron = '0 9 * * MON-FRI'", "2027-01-08T14:00:00.250Z", 2);
    assert_eq!(runs, ["01-11T14:00", "01-12T14:00"]);
}

#[test]
fn a_last_run_in_the_future_does_not_hold_the_job_up() {
    let (last, now) = (at("2031-01-01T00:00:00Z"), at("2027-01-01T00:00:00Z"));
    assert_eq!(parse("every = '1h'").unwrap().due(Some(last), now), Some(at("2027-01-01T01:00:00Z")));
}

#[test]
fn mistakes_are_named() {
    for (keys, said) in [
        ("every = '1h'\ndaily = '02:30'", "only one of"),
        ("every = 'hourly'", "not a length of time"),
        ("daily = '2:30 pm'", "24-hour clock"),
        ("daily = '25:00'", "24-hour clock"),
        ("cron = '* * *'", "not a cron pattern"),
        ("cron = '0 0 30 2 *'", "no date fits"),
        ("daily = '02:30'\ntime_zone = 'Central'", "not a time zone"),
        ("evry = '1h'", "unknown field"),
    ] {
        let message = parse(keys).unwrap_err();
        assert!(message.contains(said), "{keys}: {message}");
    }
    assert!(parse("").unwrap().is_manual());
}

#[test]
fn periods_are_read_as_people_write_them() {
    let seconds = |text: &str| text.parse::<Period>().ok().map(|period| Duration::from(period).as_secs());
    for (text, expected) in [("90s", 90), ("15m", 900), ("26h", 93_600), ("1h30m", 5400), (" 7 days ", 604_800)] {
        assert_eq!(seconds(text), Some(expected), "{text}");
    }
    for text in ["", "10", "0s", "-1h", "1mo", "1y", "99999999999999999999h"] {
        assert_eq!(seconds(text), None, "{text}");
    }
    assert_eq!("90m".parse::<Period>().unwrap().to_string(), "1h 30m");
}
