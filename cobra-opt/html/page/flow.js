/* A function's paths in one view, and the counts of its blocks and edges that follow from them. */
/* exported pathsOf, placesOn, outerPlace, linesOn, lineSummary */

function decodePath(variant, [, first, ...edges]) {
    const steps = edges.map(edge => variant.edges[edge]);
    const blocks = [first, ...steps.filter(([, , isCut]) => !isCut).map(([, target]) => target)];
    return {edges, blocks, size: d3.sum(blocks, block => variant.blocks[block][0]),
        key: `${variant.shape} ${first} ${edges}`};
}

/* Heaviest first. Null if the page does not hold them. */
function pathsOf(profile, view, id) {
    const row = view.rowOf.get(id);
    if (!row || !row.counts)
        return row ? null : [];
    const flows = profile.functions[id].variants.map(variant => variant.paths && {
        variant,
        byId: d3.index(variant.paths, path => path[0]),
        blocks: variant.blocks.map(() => 0),
        edges: variant.edges.map(() => 0),
    });
    const paths = [];
    for (const [number, pathId, count] of row.counts) {
        const flow = flows[number];
        if (!flow || !flow.byId.has(pathId))
            continue; /* a running program took it after the counts were read */
        const path = decodePath(flow.variant, flow.byId.get(pathId));
        path.blocks.forEach(block => (flow.blocks[block] += count));
        path.edges.forEach(edge => (flow.edges[edge] += count));
        paths.push({...path, flow, count, work: count * path.size});
    }
    return paths.sort((a, b) => b.work - a.work);
}

/* Each is [file, line], and for inlined code the index of its outer place too. */
function placesOn(variant, blocks) {
    return blocks.flatMap(block => variant.blocks[block].slice(1))
        .map(index => variant.places[index]).filter(place => outerPlace(variant, place)[1]);
}

function outerPlace(variant, place) {
    return place.length > 2 ? variant.places[place[2]] : place;
}

/* Inlined code has its own line if it is from the same file, and else that of its call. */
function linesOn(variant, blocks) {
    return placesOn(variant, blocks)
        .map(place => place[0] === variant.file && place[1] || outerPlace(variant, place)[1]);
}

/* Such as "18-20 24", in the order in which they run. */
function lineSummary(path) {
    const {variant} = path.flow;
    const runs = [];
    for (const line of new Set(linesOn(variant, path.blocks))) {
        const last = runs[runs.length - 1];
        if (last && last[1] + 1 === line)
            last[1] = line;
        else
            runs.push([line, line]);
    }
    return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(' ') ||
        `blocks ${path.blocks.join(' ')}`;
}
