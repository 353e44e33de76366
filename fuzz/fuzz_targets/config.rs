#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    dryrig::fuzzing::config(text);
});
