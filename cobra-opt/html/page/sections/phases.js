/* The timeline, and a button for each phase, which filters the rest of the page. */
/* global el, hint, button, format, choose, phaseColour, timeline, addSection */

function phaseButton(phase, chosen, toggle) {
    const title = `${format.time(phase.time_ns)} in ${format.plural(phase.visits, 'visit')}; ` +
        `${format.time(phase.cpu_ns)} of CPU time`;
    return button([el('i', {style: `background: ${phaseColour(phase.id)}`}), phase.title,
        el('span', {}, format.share(phase.share))], () => toggle(phase.id),
    {class: 'chip', title, 'aria-pressed': phase.id === chosen, 'data-key': `phase ${phase.id}`});
}

addSection({
    id: 'phases',
    title: 'Phases',
    draw(host, {profile, phase: chosen}) {
        if (!profile.phases.length) {
            host.append(hint('No phases were recorded: the run was too short, or had no monitor.'));
            return;
        }
        const toggle = id => choose({phase: id === chosen ? null : id});
        host.append(hint('The timeline shows the newest run',
            profile.timeline.dropped > 0 && ', without its start',
            '. Choose a phase to see only what happened in it. Shares cover all runs.'));
        timeline(host, profile, chosen, toggle);
        host.append(el('div', {class: 'chips'},
            profile.phases.map(phase => phaseButton(phase, chosen, toggle))));
    },
});
