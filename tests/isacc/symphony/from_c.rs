//! C reaches the library through the description, with nothing but an `#include`.

use crate::Folder;

const ROOT: &str = "#include <symphony.h>\nint main(void) { return math_square_root(1764); }\n";

#[test]
fn each_kind_of_routine_can_be_called() {
    let folder = Folder::with(&[("calls.c", include_str!("calls.c"))]);
    for level in ["-O0", "-O2"] {
        let output = folder.succeed(&format!("run --target symphony {level} calls.c --keys k"));
        assert_eq!(output, include_str!("calls.out"), "{level}");
    }
}

#[test]
fn the_library_is_linked_only_when_it_is_called() {
    let folder = Folder::with(&[("root.c", ROOT), ("idle.c", "#include <symphony.h>\nint main(void) {}")]);
    folder.succeed("cc --target symphony -c root.c");
    folder.succeed("cc --target symphony root.o -o root");
    folder.succeed("build --target symphony --board game idle.c -o idle");
    assert_eq!(folder.run("run --target symphony root").status, 42);
    assert!(folder.succeed("nm --target symphony root").contains("math.square_root"));
    assert!(!folder.succeed("nm --target symphony idle").contains("console"));
    folder.fail("cc --target symphony -nostdlib -e main root.o", 1, "math.square_root");
}

#[test]
fn the_game_board_has_its_streams_on_the_screen_and_keyboard() {
    let program = "#include <stdio.h>
        int main(void) { int a, b; printf(\"Two: \"); scanf(\"%d %d\", &a, &b); fprintf(stderr, \"%d\", a * b); }";
    let own = "#include <stdio.h>\n#include <symphony.h>
        int putchar(int c) { console_open(); console_put(c + 1); return c; }
        int main(void) { fputs(\"HAL\", stdout); }";
    let folder = Folder::with(&[("ask.c", program), ("own.c", own)]);
    let run = "run --target symphony --board game --screen screen.txt --keys 65\\b\\n7\\n";
    for (file, screen) in [("ask.c", "Two: 6\n7\n42"), ("own.c", "IBM")] {
        assert_eq!(folder.succeed(&format!("{run} {file}")), "");
        assert_eq!(folder.text("screen.txt").trim_end(), screen);
    }
}

#[test]
fn any_description_can_bring_a_library() {
    let description = "include riscv32\nlibrary { headers \"include\"; assembly \"twice.s\", \"sum.s\", \"lost.s\" }";
    let folder = Folder::with(&[
        ("cpu/my.cpu", description),
        ("cpu/include/my.h", "int twice(int), thrice(int);"),
        ("cpu/twice.s", ".globl twice\ntwice: mv a1, a0\nj sum"),
        ("cpu/sum.s", ".globl sum\nsum: add a0, a0, a1\nret"),
        ("twice.c", "#include <my.h>\nint main(void) { return twice(21); }"),
        ("thrice.c", "#include <my.h>\nint main(void) { return thrice(14); }"),
    ]);
    assert_eq!(folder.run("run --target cpu/my.cpu twice.c").status, 42);
    folder.fail("build --target cpu/my.cpu thrice.c -o out", 1, "cannot read `cpu/lost.s`");
}
