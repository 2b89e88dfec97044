use std::collections::HashSet;

use super::outside_descriptions;
use crate::{Folder, read};

fn after<'a>(page: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    page.split(start).skip(1).map(|rest| rest.split('"').next().unwrap())
}

#[test]
fn every_description_has_a_page_whose_links_stay_within_it() {
    let folder = Folder::with(&[]);
    for target in isacc::built_in_targets().map(str::to_owned).chain(outside_descriptions()) {
        let output = folder.command("doc -o -").env("ISACC_TARGET", &target).output().unwrap();
        let page = String::from_utf8(output.stdout).unwrap();
        let places: HashSet<_> = after(&page, " id=\"").chain([""]).collect();
        assert!(page.contains("<svg") && !page.contains(" src="), "{target}");
        assert!(
            after(&page, " href=\"").all(|link| link.strip_prefix('#').is_some_and(|place| places.contains(place))),
            "{target}"
        );
    }
}

#[test]
fn the_page_shows_bits_effects_free_opcodes_the_abi_and_the_memory_map() {
    let page = Folder::with(&[]).succeed("doc --target amo -o -");
    let expected = [
        r#"aria-label="000001, s, x, d, 11 ignored""#,
        "stored as <code>(to - next) / 4</code> in s16",
        "if signed(a) &lt;= signed(b) { pc = to }",
        "15 of 64 values are free",
        "<b>31–3F</b>free",
        "<td>r2, r3, r4, r5, r6</td>",
        "<td>00002400 – 0002A3FF</td><td>160K</td><td>RAM</td>",
    ];
    expected.iter().for_each(|text| assert!(page.contains(text), "{text}"));
}

#[test]
fn text_from_the_description_stays_text() {
    let more = r#"
        registers odd: 16 = "<img>", "</td><img>"
        form choice { "<img>" = 0b0000 }
        /// <img> `<img>` & "`
        instruction "<img>\" {a: odd}, {b: choice}" = 0xE0 _:3 a b {}
        /// <img>
        pseudo "</script><img>" = "<img>"
        /// <img>
        board other { ram 0 size 1K; uart at 0xFF00 { name "<img>" } }"#;
    let folder = Folder::with(&[("own.cpu", &(read("examples/cpus/starter.cpu") + more))]);
    let page = folder.succeed("doc --target own.cpu -o -");
    assert!(!page.contains("<img") && page.contains("<p>&lt;img&gt; <code>&lt;img&gt;</code> &amp; &quot;`</p>"));
    folder.fail("doc --target own.cpu -o own.cpu", 2, "overwrite");
}
