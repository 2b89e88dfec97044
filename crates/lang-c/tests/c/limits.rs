//! Large inputs work, and inputs past a limit or cut about at random get a diagnostic.

use std::path::Path;

use isacc_lang_c::Options;

use crate::{ILP32, Outcome, files};

fn compile(text: &str) -> Outcome {
    Outcome::new(Path::new("large.c"), text, &Options::new(ILP32))
}

#[test]
fn long_chains_work() {
    let chain = |link: fn(u32) -> String| (1..=20_000).map(link).collect::<String>();
    for body in [
        format!("return x{} - 20001;", chain(|_| " + x".into())),
        format!("return !(x{});", chain(|_| " && x".into())),
        format!("return x{}, 0;", chain(|_| ", x++".into())),
        format!("{} return 0;", chain(|index| format!("if (x == -{index}) return 1; else "))),
        format!("switch (x) {{ {} return 0; }} return 1;", chain(|index| format!("case {index}: "))),
        format!("return {}x - 1{};", "(".repeat(1900), ")".repeat(1900)),
    ] {
        assert_eq!(compile(&format!("int main(void) {{ int x = 1; {body} }}")).run(), Ok(0), "{}", &body[..40]);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let openers =
        ["(", "{", "-", "(int)", "x = ", "x ? x : ", "if (x) ", "sizeof ", "({", "f(", "a[", "struct { ", "typeof("];
    let deep = openers.map(|opener| opener.repeat(100_000)).into_iter();
    let declarators = ["*", "(", "(*f)(int "].map(|opener| format!("int {}y;", opener.repeat(100_000)));
    for body in deep
        .chain(declarators)
        .chain([format!("int y = {}", "{".repeat(100_000)), format!("x{};", " + x".repeat(100_000))])
    {
        let messages = compile(&format!("int f(), a[1], x; void g(void) {{ {body} }}")).messages();
        assert!(messages.contains("deep"), "{}: {messages}", &body[..40]);
    }
    assert!(compile("char a[] = {[0 ... 100000000] = 1};").messages().contains("at most"));
}

#[test]
fn damaged_programs_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for (path, text) in files("run").into_iter().chain(files("lowered")) {
        let pieces: Vec<&str> = text.split_inclusive(|next: char| !next.is_alphanumeric() && next != '_').collect();
        for _ in 0..100 {
            let mut damaged = pieces.clone();
            let replacement = if random.bool() { pieces[random.usize(..pieces.len())] } else { "" };
            damaged[random.usize(..pieces.len())] = replacement;
            let outcome = Outcome::new(&path, &damaged.concat(), &Options::new(ILP32));
            assert_eq!(outcome.module.is_none(), outcome.diagnostics.has_errors());
        }
    }
}
