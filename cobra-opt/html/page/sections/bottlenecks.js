/* What `cobra-opt explain` finds: verdicts and cycles, instruction mixes, and experiments. */
/* global el, hint, bar, data, format, findFunction, table, plot, addSection, functionLink */

const explanation = data.explanation || {};
const COST_NAMES = ['load-latency', 'bandwidth', 'misprediction', 'instruction-fetch', 'stores',
    'instruction-latency', 'work', 'probes', 'unexplained'];
const partColour = d3.scaleOrdinal(['#e15759', '#f28e2c', '#af7aa1', '#edc949', '#ff9da7', '#4e79a7',
    '#59a14f', '#76b7b2', '#bab0ab', '#9c755f', '#6b7280']).domain(d3.range(11));

/* One bar of the parts, which are [name, amount] in the order of the legend. */
function stackedBar(parts) {
    const total = d3.sum(parts, ([, amount]) => amount);
    const label = ([name, amount]) => `${name} ${format.share(amount / total)}`;
    const summary = parts.filter(part => part[1]).map(label).join(', ');
    return el('span', {class: 'stack', role: 'img', 'aria-label': summary},
        parts.map((part, i) => part[1] > 0 &&
            el('i', {title: label(part), style: `flex: ${part[1] / total}; background: ${partColour(i)}`})));
}

function partLegend(names) {
    return el('div', {class: 'chips'}, names.map((name, i) =>
        el('span', {class: 'chip'}, el('i', {style: `background: ${partColour(i)}`}), name)));
}

function costBar({costs}) {
    return stackedBar(COST_NAMES.map(name => [name, (costs[name] || costs.stalls.parts[name]).cycles]));
}

function costTree(costs, total) {
    return el('ul', {class: 'costs'}, Object.entries(costs).filter(([, cost]) => cost.cycles > total / 200)
        .map(([name, cost]) => el('li', {},
            `${name}: ${d3.format('.3~s')(cost.cycles)} cycles, ${format.share(cost.cycles / total)} `,
            el('span', {class: 'tag'}, cost.measured ? 'measured' : 'estimated'),
            cost.parts && costTree(cost.parts, total))));
}

function verdictDetails(row) {
    return el('details', {}, el('summary', {}, row.advice), el('p', {}, row.evidence),
        costTree(row.costs, row.cycles));
}

/* A function that has several contexts is followed by a row for each. */
function verdictRows(phase) {
    return explanation.functions.flatMap(({name, file, phases, contexts, ...whole}) => {
        if (phase !== null && phases.length)
            return phases.filter(part => part.id === phase).map(part => ({name, file, ...part}));
        return [whole, ...contexts.length > 1 ? contexts : []].map(part => ({name, file, ...part}));
    });
}

addSection({
    id: 'bottlenecks',
    title: 'Bottlenecks',
    draw(host, {phase}) {
        host.append(hint(explanation.program.basis), partLegend(COST_NAMES));
        host.append(table({name: 'bottlenecks', rows: verdictRows(phase), columns: [
            {title: 'Time', isNumber: true, value: row => row.share, show: row => format.share(row.share)},
            {title: 'Function', kind: 'code', value: row => [row.name, ...row.callers || []].join(' '),
                show: row => [functionLink(findFunction(row.name, row.file), row.name, row.site),
                    row.callers && ` from ${row.callers.slice(-2).reverse().join(' from ')}`]},
            {title: 'Bottleneck', value: row => row.bottleneck},
            {title: 'Time lost', isNumber: true, isBar: true, value: row => row.at_stake,
                help: 'The share of the program\'s time that this bottleneck takes',
                show: ({at_stake: share}) => share > 0 && bar(share, format.share(share), 'var(--miss)')},
            {title: 'Place', kind: 'muted', value: row => (row.site ? format.place(row.site) : '')},
            {title: 'Cycles', isNumber: true, isBar: true, value: row => row.cycles, show: costBar},
            {title: 'Advice', kind: 'prose', value: row => row.advice, show: verdictDetails},
        ]}));
    },
});

addSection({
    id: 'mixes',
    title: 'Instruction mixes',
    isShown: () => Boolean(explanation.mixes && explanation.mixes.length),
    draw(host) {
        const share = key => ({isNumber: true, value: mix => mix[key] / mix.instructions,
            show: mix => format.share(mix[key] / mix.instructions)});
        host.append(hint('These are estimates for all phases. A mix from path counts includes the probes.'),
            partLegend(Object.keys(explanation.mixes[0].kinds)));
        host.append(table({name: 'instruction mixes', rows: explanation.mixes, columns: [
            {title: 'Instructions', isNumber: true, value: mix => mix.instructions},
            {title: 'Function', kind: 'code wide', value: mix => mix.name},
            {title: 'Method', kind: 'muted', value: mix => mix.method},
            {title: 'Kinds', value: () => '', show: mix => stackedBar(Object.entries(mix.kinds))},
            {title: 'Reads', ...share('reads')},
            {title: 'Writes', ...share('writes')},
        ]}));
    },
});

function addExperiment(id, title, key, x) {
    addSection({
        id,
        title,
        isShown: () => id in explanation,
        draw(host) {
            const {command, conclusion, points} = explanation[id];
            const sorted = d3.sort(points, point => point[key]);
            const speeds = isValid => sorted.map(point => (point.valid === isValid ? point.speed : null));
            host.append(hint(el('code', {}, command), ` ${conclusion}`));
            if (!points.length)
                return;
            plot(host, {
                name: title,
                x,
                xs: sorted.map(point => point[key]),
                y: {label: 'Speed', format: d3.format('.0%'),
                    scale: {range: (_, __, most) => [0, 1.1 * most]}},
                series: [{label: 'speed', values: speeds(true), spanGaps: true},
                    ...points.some(point => !point.valid) ?
                        [{label: 'invalid: pirate was evicted', values: speeds(false), dash: [4, 4]}] : []],
            });
        },
    });
}

addExperiment('pirate', 'Cache pirate', 'bytes_left', {label: 'Shared cache left', format: format.bytes});
addExperiment('bandit', 'Bandwidth bandit', 'bytes_taken_per_second',
    {label: 'Bandwidth taken', format: rate => `${d3.format('.3~r')(rate / 1e9)} GB/s`});
