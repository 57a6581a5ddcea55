//! Every function's examples are its tests.

use rowsync_core::Instant;
use rowsync_expr::{Env, constant};

pub fn example_env() -> Env {
    let now = Instant::from_unix(1_773_023_400, 0).unwrap();
    Env::at(now).with_secret("example").with_time_zone("America/Chicago".parse().unwrap())
}

#[test]
fn examples_give_their_results() {
    let env = example_env();
    for function in env.functions.iter() {
        assert!(!function.summary().is_empty() && !function.examples().is_empty(), "{function} is not documented");
        for example in function.examples() {
            let value = constant(example.expression, &env).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(value.to_string(), example.result, "{}", example.expression);
        }
    }
}
