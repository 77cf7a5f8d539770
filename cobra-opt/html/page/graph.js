/* A function's control-flow graph, with one path lit up. dagre lays it out. */
/* global el, svg, hint, format, linesOn */
/* exported controlFlowGraph */

/* More cannot be read, and would make the layout slow. */
const MOST_WHOLE_BLOCKS = 30, MOST_PATH_BLOCKS = 120, MOST_SIDE_BLOCKS = 16, MOST_SIDE_EDGES = 50;
const BLOCK_HEIGHT = 24, LETTER_WIDTH = 6.4;

/* All of a small function. Of a large one, the path and the busiest blocks that it could turn to. */
function chooseBlocks(flow, path) {
    const {variant} = flow;
    if (variant.blocks.length <= MOST_WHOLE_BLOCKS)
        return new Set(variant.blocks.keys());
    const own = new Set(path.blocks.slice(0, MOST_PATH_BLOCKS));
    const turns = [...variant.edges.keys()].filter(edge =>
        flow.edges[edge] && own.has(variant.edges[edge][0]) && !own.has(variant.edges[edge][1]));
    const busiest = d3.sort(turns, edge => !path.edges.includes(edge), edge => -flow.edges[edge]);
    return new Set([...own, ...busiest.slice(0, MOST_SIDE_BLOCKS).map(edge => variant.edges[edge][1])]);
}

function blockName(variant, block) {
    const all = linesOn(variant, [block]), [first, last] = [all[0], all[all.length - 1]];
    const lines = !first ? `block ${block}` : first === last ? `${first}` : `${first}–${last}`;
    return block ? lines : `entry ${first ? lines : ''}`;
}

function layOut(flow, path, blocks) {
    const {variant} = flow;
    const graph = new dagre.graphlib.Graph({multigraph: true});
    graph.setGraph({nodesep: 16, ranksep: 20, edgesep: 10, marginx: 10, marginy: 10});
    for (const block of blocks) {
        const name = blockName(variant, block), count = format.brief(flow.blocks[block]);
        const width = (name.length + count.length) * LETTER_WIDTH + 26;
        graph.setNode(String(block), {block, name, count, width, height: BLOCK_HEIGHT});
    }
    const between = [...variant.edges.keys()]
        .filter(edge => blocks.has(variant.edges[edge][0]) && blocks.has(variant.edges[edge][1]));
    const lit = new Set(path.edges);
    const edges = d3.sort(between, edge => !lit.has(edge), edge => -flow.edges[edge])
        .slice(0, lit.size + MOST_SIDE_EDGES);
    for (const edge of edges.sort(d3.ascending)) {
        const [source, target] = variant.edges[edge].map(String);
        graph.setEdge(source, target, {edge, weight: lit.has(edge) ? 8 : 1}, String(edge));
    }
    dagre.layout(graph);
    return graph;
}

function emphasis(isLit, count) {
    return isLit ? 'lit' : count ? 'ran' : 'cold';
}

function drawBlock(flow, path, {block, name, count, x, y, width, height}) {
    return svg('g', {class: `block ${emphasis(path.blocks.includes(block), flow.blocks[block])}`,
        transform: `translate(${x - width / 2} ${y - height / 2})`},
    svg('title', {}, `${format.plural(flow.blocks[block], 'run')} of ` +
            format.plural(flow.variant.blocks[block][0], 'instruction')),
    svg('rect', {width, height, rx: 5}),
    svg('text', {x: 8, y: 16}, name),
    svg('text', {x: width - 8, y: 16, class: 'count'}, count));
}

function drawEdge(flow, path, {edge, points}) {
    const kind = emphasis(path.edges.includes(edge), flow.edges[edge]);
    const curve = d3.line(point => point.x, point => point.y).curve(d3.curveBasis);
    return svg('path', {class: `edge ${kind}${flow.variant.edges[edge][2] ? ' cut' : ''}`,
        d: curve(points), 'marker-end': 'url(#arrow)'},
    svg('title', {}, `taken ${format.plural(flow.edges[edge], 'time')}`));
}

function controlFlowGraph(flow, path) {
    const blocks = chooseBlocks(flow, path), graph = layOut(flow, path, blocks);
    const {width, height} = graph.graph(), all = flow.blocks.length;
    const arrow = svg('marker', {id: 'arrow', viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 8,
        markerHeight: 8, markerUnits: 'userSpaceOnUse', orient: 'auto'},
    svg('path', {d: 'M0 0 8 4 0 8z', fill: 'context-stroke'}));
    const node = el('div', {class: 'graph pane', tabindex: 0, role: 'img',
        'aria-label': `Control-flow graph, with a path of ${format.plural(path.blocks.length, 'block')}`},
    blocks.size < all &&
        hint(`${blocks.size} of ${format.count(all)} blocks: the path and its busiest turns.`),
    svg('svg', {viewBox: `0 0 ${width} ${height}`,
        style: `max-width: ${width}px; min-width: ${width * 0.7}px`},
        arrow, graph.edges().map(key => drawEdge(flow, path, graph.edge(key))),
        graph.nodes().map(key => drawBlock(flow, path, graph.node(key)))));
    requestAnimationFrame(() => {
        const lit = d3.least(node.querySelectorAll('.block.lit'), each => each.getBoundingClientRect().top);
        node.scrollTop = lit.getBoundingClientRect().top - node.getBoundingClientRect().top - 80;
    });
    return node;
}
