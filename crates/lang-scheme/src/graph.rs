//! Directed graphs, given as the successors of each node.

/// The strongly connected components. Each comes after all that it reaches, and lists its nodes in order.
pub fn components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const DONE: usize = usize::MAX;
    // One above the lowest place on `open` that a node is known to reach; zero until it is visited.
    let mut lowest = vec![0; successors.len()];
    let (mut found, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for root in 0..successors.len() {
        let mut entering = (lowest[root] == 0).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node] = open.len();
                path.push((node, open.len(), 0));
            }
            let Some((node, place, edge)) = path.last_mut() else { break };
            match successors[*node].get(*edge) {
                Some(&next) if lowest[next] == 0 => entering = Some(next),
                Some(&next) => (lowest[*node], *edge) = (lowest[*node].min(lowest[next]), *edge + 1),
                None => {
                    if lowest[*node] == *place {
                        let mut component = open.split_off(*place - 1);
                        component.iter().for_each(|&member| lowest[member] = DONE);
                        component.sort_unstable();
                        found.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    found
}

/// For each node, the index of its component.
pub fn membership(components: &[Vec<usize>]) -> Vec<usize> {
    let mut indices = vec![0; components.iter().map(Vec::len).sum()];
    for (index, component) in components.iter().enumerate() {
        component.iter().for_each(|&node| indices[node] = index);
    }
    indices
}

/// Marks all that can be reached from `pending` by way of nodes not yet marked, and gives those.
pub fn spread(successors: &[Vec<usize>], marked: &mut [bool], mut pending: Vec<usize>) -> Vec<usize> {
    let mut reached = Vec::new();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut marked[node], true) {
            reached.push(node);
            pending.extend(&successors[node]);
        }
    }
    reached
}
