/* Two profiles side by side. A share here is of a profile's path counts, as in `cobra-opt diff`. */
/* global el, hint, bar, format, data, state, choose, table, pathsOf, lineSummary, sourceListing,
   controlFlowGraph, flameGraph, flameKinds, timeline, curvePlot, functionHeading, NOT_KEPT, addSection */

const SIDES = ['A', 'B'];

/* Calls `draw(host, profile, side)` in a column for each. */
function sideBySide(host, draw) {
    const columns = data.profiles.map((profile, side) =>
        el('div', {}, el('h4', {}, el('b', {class: `side-${side}`}, SIDES[side]), profile.path)));
    host.append(el('div', {class: 'sides'}, columns));
    data.profiles.forEach((profile, side) => draw(columns[side], profile, side));
}

/* Rows have `gap` and `shares`. */
function shareColumns(rows) {
    const most = d3.max(rows, row => d3.max(row.shares));
    return [{title: 'Gap', isNumber: true, value: row => row.gap, show: row => format.share(row.gap),
        help: 'The overlap that it costs'},
    ...SIDES.map((title, side) => ({title, isNumber: true, isBar: true, value: row => row.shares[side],
        show: row => bar(row.shares[side] / most, format.share(row.shares[side]), `var(--side-${side})`)}))];
}

function describePair(pair) {
    const side = pair.ids[1] < 0 ? 0 : 1;
    const shares = data.profiles.map(({whole}, i) =>
        (pair.ids[i] < 0 ? 0 : whole.rowOf.get(pair.ids[i]).runs / whole.runs));
    return {...pair, shares, item: data.profiles[side].functions[pair.ids[side]]};
}

const functionPairs = d3.sort(data.comparison ? data.comparison.pairs.map(describePair) : [],
    pair => -pair.gap, pair => -pair.shares[0]);
const chosenPair = () => state.pair || functionPairs[0];

function pairPaths(sides) {
    const rows = new Map();
    sides.forEach((paths, side) => paths.forEach(path => {
        const row = rows.get(path.key) || {path, shares: [0, 0], counts: [0, 0]};
        row.counts[side] += path.count;
        row.shares[side] = row.counts[side] / data.profiles[side].whole.runs;
        rows.set(path.key, Object.assign(row, {gap: Math.abs(row.shares[0] - row.shares[1]) / 2}));
    }));
    return d3.sort(rows.values(), row => -row.gap, row => -row.shares[0]);
}

/* The path is lit on both sides, if they have the same code. */
function drawPathSide(host, paths, row, side) {
    const alike = paths.find(path => path.flow.variant.shape === row.path.flow.variant.shape);
    host.append(hint(alike ? `${format.plural(row.counts[side], 'run')} of this path.`
        : paths.length ? 'Its code differs here.' : 'It did not run here.'));
    if (alike)
        host.append(sourceListing(alike.flow, row.path), controlFlowGraph(alike.flow, row.path));
    else if (paths.length)
        host.append(sourceListing(paths[0].flow, null));
}

addSection({
    id: 'functions',
    title: 'Functions',
    compares: true,
    draw: host => host.append(
        hint('Shares are of path counts. A gap is the overlap that a function or a path costs.'),
        table({name: 'functions', rows: functionPairs, searches: true,
            isChosen: pair => pair === chosenPair(), onChoose: pair => choose({pair}),
            columns: [...shareColumns(functionPairs),
                {title: 'Function', kind: 'code wide', value: pair => pair.item.name},
                {title: 'File', kind: 'muted', value: pair => format.place(pair.item)},
                {title: 'Remark', value: pair => pair.remark || ''}]})),
});

addSection({
    id: 'paths',
    title: 'Paths',
    compares: true,
    follows: ['pair'],
    draw(host) {
        const {ids, item} = chosenPair(), panes = el('div');
        const sides = data.profiles.map((profile, side) => pathsOf(profile, profile.whole, ids[side]));
        const rows = sides.includes(null) ? [] : pairPaths(sides);
        let chosen = rows[0];
        const show = row => {
            chosen = row;
            panes.replaceChildren();
            sideBySide(panes, (column, _, side) => drawPathSide(column, sides[side], row, side));
        };
        host.append(functionHeading(item));
        if (!chosen) {
            host.append(hint(sides.includes(null) ? NOT_KEPT : 'No path was completed.'));
            return;
        }
        host.append(el('div', {class: 'explorer'}, table({name: 'paths', rows,
            isChosen: row => row === chosen, onChoose: show, columns: [...shareColumns(rows),
                {title: 'Lines', kind: 'code wide', value: row => lineSummary(row.path)}]}), panes));
        show(chosen);
    },
});

addSection({
    id: 'flame',
    title: 'Flame graphs',
    compares: true,
    draw(host) {
        const {key, about, amount} =
            flameKinds.find(kind => data.profiles.every(({whole}) => whole[kind.key]));
        host.append(hint(about));
        sideBySide(host, (column, {whole}) => flameGraph(column, {calls: whole[key], amount}));
    },
});

addSection({
    id: 'phases',
    title: 'Phases',
    compares: true,
    isShown: () => data.profiles.some(profile => profile.phases.length),
    draw(host) {
        host.append(hint('The newest run of each. Each profile numbers its own phases.'));
        sideBySide(host, (column, profile) => timeline(column, profile));
    },
});

addSection({
    id: 'misses',
    title: 'Cache misses',
    compares: true,
    isShown: () => data.profiles.some(({whole}) => whole.misses.sites.length),
    draw: host => sideBySide(host, (column, {whole: {misses, memory_model: model}}, side) => {
        column.append(!misses.sites.length ? hint(misses.why_none) : table({
            name: `miss sites of ${SIDES[side]}`, rows: misses.sites, columns: [
                {title: 'Share', isNumber: true, isBar: true, value: site => site.share,
                    show: site => bar(site.share, format.share(site.share), `var(--side-${side})`)},
                {title: 'Function', kind: 'code wide', value: site => site.name},
                {title: 'Place', kind: 'muted', value: format.place},
                {title: 'Kind', value: site => site.kind}]}));
        if (model)
            curvePlot(column, model.sizes, [{label: 'whole program', values: model.miss_ratios}]);
    }),
});
