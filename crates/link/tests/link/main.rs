//! Tests of objects, links and images. Most are files in `cases/`; [`case`] describes their form.

mod case;
mod damage;
mod gnu;
mod stored;

use case::Case;

/// With `BLESS=1` in the environment, this writes the expected outputs rather than checking them.
#[test]
fn cases_give_their_expected_output() {
    for case in ["gnu", "board", "errors", "images"].into_iter().flat_map(Case::in_folder) {
        let output = case.run(false);
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(case.path.with_extension("out"), &output).unwrap();
        }
        case.check(&output);
    }
}

#[test]
fn nothing_is_lost_on_the_way_through_elf() {
    for case in ["gnu", "board", "images"].into_iter().flat_map(Case::in_folder) {
        case.check(&case.run(true));
    }
}
