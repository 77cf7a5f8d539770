/* The frame round the sections: the menu, the choice of phase, and the theme. */
/* global el, button, data, state, choose, onChoice, drawSections */

const RESIZE_PAUSE_MS = 150;
const darkPreference = matchMedia('(prefers-color-scheme: dark)');

function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    document.getElementById('theme').textContent = isDark ? 'Light' : 'Dark';
    drawSections();
}

function phaseMenu() {
    const change = ({target}) => choose({phase: target.value ? Number(target.value) : null});
    const menu = el('select', {'aria-label': 'Phase', change}, el('option', {value: ''}, 'All phases'),
        state.profile.phases.map(phase => el('option', {value: phase.id}, phase.title)));
    onChoice(() => (menu.value = state.phase === null ? '' : state.phase));
    return menu;
}

function focusSearch(event) {
    const search = document.querySelector('input[type=search]');
    if (event.key === '/' && search && event.target.tagName !== 'INPUT') {
        event.preventDefault();
        search.focus();
    }
}

function redrawOnResize() {
    let width = innerWidth, timer;
    addEventListener('resize', () => {
        if (width === innerWidth)
            return;
        width = innerWidth;
        clearTimeout(timer);
        timer = setTimeout(drawSections, RESIZE_PAUSE_MS);
    });
}

function start() {
    const name = data.profiles.map(profile => profile.path).join(' and ');
    const switchTheme = () => setTheme(document.documentElement.dataset.theme !== 'dark');
    document.title = `${name} · COBRA`;
    document.body.append(el('header', {},
        el('h1', {title: name}, el('b', {}, 'COBRA'), name), el('nav', {'aria-label': 'Sections'}),
        !data.comparison && state.profile.phases.length > 0 && phaseMenu(),
        button('', switchTheme, {id: 'theme'})), el('main'));
    onChoice(drawSections);
    addEventListener('keydown', focusSearch);
    darkPreference.addEventListener('change', () => setTheme(darkPreference.matches));
    redrawOnResize();
    setTheme(darkPreference.matches);
}

start();
