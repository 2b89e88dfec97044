//! The lessons do what they say.

use crate::{Folder, repository};

/// What a lesson sends out, and its last screen.
fn run(lesson: &str, keys: &str) -> (String, String) {
    let folder = Folder::with(&[]);
    let mut command = folder.command("run --target symphony --board game --screen screen.txt --max-steps 400000000");
    let finished = command.args(["--keys", keys]).arg(repository().join("symphony/teaching").join(lesson)).output();
    let finished = finished.unwrap();
    assert_eq!((finished.status.code(), &*String::from_utf8_lossy(&finished.stderr)), (Some(0), ""), "{lesson}");
    let screen = if folder.path("screen.txt").exists() { folder.text("screen.txt") } else { String::new() };
    (String::from_utf8(finished.stdout).unwrap().replace('\n', " "), screen.trim_end().into())
}

#[test]
fn the_first_lessons_give_their_numbers() {
    assert_eq!(run("1_calls.asm", "").0, "15 10 52 ");
    assert_eq!(run("2_stack.asm", "").0, "55 987 ");
    assert_eq!(run("3_errors.asm", "").0, "14 2 1 7 ");
    assert_eq!(run("5_arrays.asm", "").0, "1 2 2 3 5 5 6 6 6 6 6 ");
}

#[test]
fn the_text_lesson_asks_until_it_gets_a_number() {
    let screen = "A number, please: 12x\nThat is not one.\nA number, please: 150\nIts square root is about 12";
    assert_eq!(run("4_text.asm", "12x\\n159\\b0\\n").1, screen);
}

#[test]
fn the_pixel_lesson_draws_its_picture() {
    assert_eq!(run("6_pixels.asm", "").1, include_str!("sunset.txt").trim_end());
}

#[test]
fn the_ball_can_be_caught_and_missed() {
    assert_eq!(run("7_catch.asm", "").1, "Balls caught: 0");
    // The first balls fall in columns 15, 21 and 17.
    let keys = [r"\{right}".repeat(2), r"\{wait 2000}".into(), r"\{right}".repeat(3)].concat();
    assert_eq!(run("7_catch.asm", &keys).1, "Balls caught: 2");
}

#[test]
fn the_snake_eats_what_it_is_steered_to() {
    let score = |keys| run("8_snake.c", keys).1.strip_prefix("Apples eaten: ").unwrap().parse::<u32>().unwrap();
    assert_eq!(score(r"\{up}"), 0);
    // The first apple is straight ahead. Later ones fall at random, and may be too.
    assert!(score("") >= 1);
}
