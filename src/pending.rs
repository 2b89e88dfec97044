//! Stands in for the C front end and the optimizer until their crates export these.
#![allow(missing_docs, dead_code)]

pub mod isacc_opt {
    use isacc_ir::{Costs, Level, Module};
    pub struct Options {
        pub level: Level,
        pub costs: Costs,
        pub verify: bool,
        pub builtins: bool,
    }
    impl Options {
        pub fn new(level: Level, costs: Costs) -> Options {
            Options { level, costs, verify: false, builtins: false }
        }
    }
    pub fn optimize(_: &mut Module, _: &Options) {}
}

pub mod isacc_lang_c {
    use isacc_ir::{DataLayout, Module};
    use isacc_source::{Diagnostics, File, Sources};
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Standard {
        pub gnu: bool,
    }
    impl Standard {
        pub fn named(_: &str) -> Option<Standard> {
            Some(Standard { gnu: true })
        }
    }
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Warnings;
    impl Warnings {
        pub fn apply(&mut self, _: &str) -> bool {
            true
        }
        pub fn is_silent(&self) -> bool {
            false
        }
    }
    #[derive(Default)]
    pub struct Options {
        pub layout: Option<DataLayout>,
        pub preprocess: isacc_preprocess::Options,
        pub warnings: Warnings,
        pub standard: Standard,
        pub freestanding: bool,
        pub builtins: bool,
        pub common: bool,
        pub gnu_inline: bool,
        pub short_enums: bool,
    }
    impl Options {
        pub fn new(_: DataLayout) -> Options {
            Options::default()
        }
    }
    pub fn preprocessor_options(options: &Options) -> isacc_preprocess::Options {
        options.preprocess.clone()
    }
    pub fn compile(
        _: &Sources,
        _: &std::sync::Arc<File>,
        _: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Module> {
        diagnostics.push(crate::toolchain::error("this build has no C front end"));
        None
    }
}
