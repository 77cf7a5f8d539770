/* The chosen function's paths, with one lit up in the source and on the graph. */
/* global el, hint, bar, format, table, pathsOf, placesOn, lineSummary, sourceListing, controlFlowGraph,
   remarksOf, addSection */
/* exported functionHeading, NOT_KEPT */

const NOT_KEPT = 'The page keeps the paths of the hottest functions only. Raise --top to keep more.';

function functionHeading(item) {
    return el('h3', {}, el('code', {}, item.name), el('span', {title: item.file}, format.place(item)));
}

/* A build's log may name a file by a relative path, so only the last part is compared. */
function isAt(place, file, line) {
    return place.line === line && format.fileName(place.file) === format.fileName(file);
}

function runsLine(path, wanted) {
    const {variant} = path.flow;
    return placesOn(variant, path.blocks)
        .some(([file, line]) => isAt(wanted, variant.files[file].path, line));
}

function lineMarks(profile, view, item) {
    const sites = view.misses.sites.filter(site => site.name === item.name && site.share >= 0.01);
    const remarks = d3.group(remarksOf(profile).filter(remark => remark.done), remark => remark.line);
    return (file, line) => [
        ...sites.filter(site => isAt(site, file, line)).map(site =>
            ({kind: 'miss', text: `${format.share(site.share)} of misses`, title: site.kind})),
        ...d3.groups((remarks.get(line) || []).filter(remark => isAt(remark, file, line)),
            remark => remark.transform).map(([text, all]) =>
            ({kind: 'done', text, title: all.map(remark => remark.what).join('\n')})),
    ];
}

function pathExplorer(paths, first, marksAt) {
    const work = d3.sum(paths, path => path.work), panes = el('div', {class: 'panes'});
    let chosen;
    const show = path => {
        chosen = path;
        panes.replaceChildren(sourceListing(path.flow, path, marksAt), controlFlowGraph(path.flow, path));
    };
    show(first);
    return el('div', {class: 'explorer'}, table({
        name: 'paths',
        rows: paths,
        isChosen: path => path === chosen,
        onChoose: show,
        columns: [
            {title: 'Share', isNumber: true, isBar: true, value: path => path.work,
                help: 'The share of the function\'s executed instructions',
                show: path => bar(path.work / paths[0].work, format.share(path.work / work))},
            {title: 'Runs', isNumber: true, value: path => path.count},
            {title: 'Lines', kind: 'code wide', value: lineSummary},
        ],
    }), panes);
}

function findingsOf(item) {
    const paragraphs = item.findings.replace(/^ {2}/gm, '').trim().split('\n\n');
    return el('details', {class: 'findings'}, el('summary', {}, 'Its branches, values and sequences'),
        paragraphs.map(text => el('pre', {}, text)));
}

addSection({
    id: 'paths',
    title: 'Hot paths',
    follows: ['phase', 'functionId'],
    isShown: ({view}) => view.rows.length,
    draw(host, {profile, view, functionId, line}) {
        const item = profile.functions[functionId === null ? view.rows[0].id : functionId];
        const paths = pathsOf(profile, view, item.id);
        host.append(functionHeading(item));
        if (!paths || !paths.length) {
            host.append(hint(paths ? 'No path was completed.' : NOT_KEPT));
            return;
        }
        const first = line && paths.find(path => runsLine(path, line)) || paths[0];
        host.append(pathExplorer(paths, first, lineMarks(profile, view, item)));
        if (item.findings && view === profile.whole)
            host.append(findingsOf(item));
    },
});
