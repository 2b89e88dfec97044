//! Loops that only an interrupt can end keep reading memory, and ordinary loops pay nothing for that.

use std::path::Path;

use isacc_ir::Level;

use crate::support::{compile, machines, optimized};

fn optimized_text(body: &str, level: Level) -> String {
    let machine = &machines()[0];
    let text = format!("char line[80]; int length, key; int f(void) {{ length = 0; {body} }}");
    optimized(&compile(Path::new("waits.c"), &text, &machine.layout), level, &machine.costs).to_string()
}

#[test]
fn waiting_loops_keep_their_loads() {
    for body in [
        "while (!length) {} return 1;",
        "for (;;) for (int i = 0; i < length; i++) if (line[i] == 10) return i;",
        "for (int i = 0;; i++) { while (i >= length) i = 0; if (line[i] == 10) return i; }",
    ] {
        for level in [Level::Speed, Level::Size] {
            let text = optimized_text(body, level);
            let rereads = |line: &str| line.contains("load") && line.contains("@length") && line.contains("volatile");
            assert!(text.lines().any(rereads), "{body}\n{text}");
        }
    }
}

#[test]
fn working_loops_are_not_taken_for_waiting_ones() {
    for body in [
        "for (int i = 0;; i++) if (line[i] == key) return i;",
        "for (int n = 0;; n++) for (int i = 0; i < n; i++) if (line[i] == line[n]) return i;",
    ] {
        assert!(!optimized_text(body, Level::Speed).contains("volatile"), "{body}");
    }
}
