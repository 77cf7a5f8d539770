/* What the optimiser did, what it declined to do, and why. */
/* global el, hint, format, findFunction, table, addSection, functionLink */
/* exported remarksOf */

/* COBRA's own read "TRANSFORM: FUNCTION: WHAT", or for the counts that it applied "FUNCTION: WHAT". */
function splitRemark(remark) {
    const parts = remark.pass === 'cobra' && /^(?:([a-z]+): )?(.+?): (.*)$/.exec(remark.text);
    const [, transform = 'weights', name, what] = parts || [null, remark.pass, '', remark.text];
    return {...remark, transform, name, what};
}

function remarksOf(profile) {
    if (profile.remarks && !profile.remarks.split)
        profile.remarks.split = profile.remarks.list.map(splitRemark);
    return profile.remarks ? profile.remarks.split : [];
}

function remarkTable(remarks, view) {
    const functions = d3.rollup(remarks, ([{name, file}]) => findFunction(name, file), remark => remark.name);
    const owner = remark => functions.get(remark.name);
    const work = remark => (owner(remark) ? view.rowOf.get(owner(remark).id).work : 0);
    const shown = remarks.filter(remark => view.phase === null || owner(remark));
    const rows = d3.sort(shown, remark => remark.transform === 'weights', remark => !remark.done,
        remark => -work(remark));
    return table({name: 'remarks', rows, searches: true, columns: [
        {title: 'Decision', value: remark => (remark.done ? 'done' : 'declined'),
            show: ({done}) => el('span', {class: done ? 'tag done' : 'tag'}, done ? 'done' : 'declined')},
        {title: 'Transform', value: remark => remark.transform},
        {title: 'Function', kind: 'code', value: remark => remark.name,
            show: remark => functionLink(owner(remark), remark.name, remark)},
        {title: 'Place', kind: 'muted', value: format.place},
        {title: 'What and why', kind: 'prose', value: remark => remark.what},
    ]});
}

addSection({
    id: 'optimiser',
    title: 'Optimiser',
    draw(host, {profile, view}) {
        if (!profile.remarks) {
            host.append(hint('To see what the optimiser did and why, report on the profile that ',
                'cobra-opt optimize wrote. Or build with -fcobra-use, -Rpass=cobra and ',
                '-Rpass-missed=cobra, and give the log to --remarks.'));
            return;
        }
        const remarks = remarksOf(profile), done = remarks.filter(remark => remark.done).length;
        host.append(hint(`From ${profile.remarks.path}${profile.remarks.is_cut ? ', in part' : ''}: `,
            `${format.count(done)} done and ${format.count(remarks.length - done)} declined. `,
            'The counts also guide LLVM\'s own inlining, call promotion and layout.'));
        if (remarks.length)
            host.append(remarkTable(remarks, view));
    },
});
