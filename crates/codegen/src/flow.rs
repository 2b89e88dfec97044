//! Control flow with its analyses, for a function of the IR or of machine code.

use isacc_ir::analysis::{Dominators, Graph, Loops};

/// The shape of a function's control flow.
pub struct Flow {
    pub graph: Graph,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(graph: Graph) -> Flow {
        let dominators = Dominators::new(&graph);
        Flow { loops: Loops::new(&graph, &dominators), graph, dominators }
    }
}
