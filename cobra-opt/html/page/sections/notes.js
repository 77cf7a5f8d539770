/* What could not be shown, such as sources that have changed. */
/* global hint, data, addSection */

const sourceNotes = new Set(data.profiles.flatMap(profile => profile.notes.split('\n')).filter(Boolean));

addSection({
    id: 'notes',
    title: 'Notes',
    compares: 'too',
    isShown: () => sourceNotes.size,
    draw: host => sourceNotes.forEach(note => host.append(hint(note))),
});
