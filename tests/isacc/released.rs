//! What past releases read and wrote still works. `tests/released/README.md` says how the files are laid out.

use crate::Folder;

fn check_release(version: &str) {
    let folder = Folder::copy_of(&format!("tests/released/{version}"));
    for name in folder.names().iter().filter(|name| name.ends_with(".cpu")) {
        // A later version may warn of more.
        let finished = folder.run(&format!("check --target {name}"));
        assert_eq!(finished.status, 0, "{name}: {}", finished.errors);
    }
    let runs = folder.text("runs.txt");
    assert!(!runs.is_empty());
    for (name, arguments) in runs.lines().map(|line| line.split_once(' ').unwrap()) {
        let finished = folder.run(&format!("run --max-steps 50000000 {arguments}"));
        let expected = folder.text(&format!("{name}.expected"));
        assert_eq!((finished.status, finished.output), (0, expected), "{arguments}: {}", finished.errors);
    }
}

#[test]
fn the_files_of_0_1_still_work() {
    check_release("0.1");
}
