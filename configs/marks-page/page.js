// The marking page. `data.rows` are the rows of a marks file, by column; those with a `view` are
// shown. What students wrote reaches the page only as text nodes, and their files only as <img>.
'use strict';

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// ---- Marks, and the drafts that outlast a reload ----

const storagePrefix = `plab ${data.lab} ${location.pathname} `;
const draftKey = (row) => storagePrefix + JSON.stringify([row.student, row.item]);
const markOf = (row) => JSON.stringify([row.points, row.comment, row.fingerprint]);
const unsaved = new Set();
let storageWorks = true;

function stored(key) {
  try { return JSON.parse(localStorage.getItem(key)); } catch { storageWorks = false; return null; }
}

function store(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  } catch { storageWorks = false; }
}

function storeDraft(row) {
  store(draftKey(row), {mark: markOf(row), inFile: row.inFile, isSaved: !unsaved.has(row)});
}

// A draft gives way only once it was saved and the marks file has changed since.
function restoreDraft(row) {
  const draft = stored(draftKey(row));
  if (!draft) return;
  if (draft.mark === row.inFile || (draft.isSaved && draft.inFile !== row.inFile))
    return store(draftKey(row), null);
  [row.points, row.comment, row.fingerprint] = JSON.parse(draft.mark);
  if (!draft.isSaved) unsaved.add(row);
}

// NaN unless it is one number within the row's range.
function pointsOf(row) {
  const points = /^\s*(\d+[.,]?\d*|[.,]\d+)\s*$/.test(row.points) ? +row.points.replace(',', '.') : NaN;
  return points <= +(row.max_points || Infinity) ? points : NaN;
}

const isInvalid = (row) => row.points.trim() !== '' && Number.isNaN(pointsOf(row));
const hasChanged = (row) => row.points !== '' && row.fingerprint !== row.view.fingerprint;
const isDone = (row) => !Number.isNaN(pointsOf(row)) && !hasChanged(row);

function setMark(row, points, comment) {
  Object.assign(row, {points, comment, fingerprint: row.view.fingerprint});
  unsaved.add(row);
  storeDraft(row);
  showMark(row);
  showProgress();
}

// ---- Reusable comments ----

const letters = 'abcdefghijklmnopqrstuvwxyz';
const partsOf = (comment) => comment.split('; ').map((part) => part.trim()).filter(Boolean);
const holds = (row, entry) => `; ${row.comment}; `.includes(`; ${entry.text}; `);
const without = (comment, entry) => `; ${comment}; `.replace(`; ${entry.text}; `, '; ').slice(2, -2);
const tidy = (points) => Math.round(points * 1e6) / 1e6;

// What is new in a comment costs the points that its known parts do not account for.
function learnComment(question, row) {
  const known = question.bank.filter((entry) => holds(row, entry));
  const text = partsOf(known.reduce(without, row.comment)).join('; ');
  const rest = known.reduce((left, entry) => left - entry.points, row.max_points - pointsOf(row));
  if (text && !question.bank.some((entry) => entry.text === text))
    question.bank.push({text, points: rest > 0 ? tidy(rest) : 0});
}

function toggleComment(row, entry) {
  const max = +row.max_points;
  const isRemoval = holds(row, entry);
  const comment = isRemoval ? without(row.comment, entry)
                            : [row.comment, entry.text].filter(Boolean).join('; ');
  let points = Number.isNaN(pointsOf(row)) ? max : pointsOf(row);
  // Points stop at 0, so a removal counts down from the maximum again.
  if (isRemoval && points === 0)
    points = shown.bank.reduce((left, other) => left - (holds({comment}, other) ? other.points : 0), max);
  else
    points += isRemoval ? entry.points : -entry.points;
  setMark(row, String(tidy(Math.min(max, Math.max(0, points)))), comment);
}

function showBank() {
  byId('bank').replaceChildren(...shown.bank.map((entry, index) => {
    const item = element('li', '', letters[index] ? element('kbd', '', letters[index]) : '',
                         entry.text, entry.points ? ` (−${entry.points})` : '');
    item.onmousedown = (event) => {
      event.preventDefault();
      if (current) toggleComment(current, entry);
    };
    return item;
  }));
  if (!shown.bank.length) byId('bank').append(element('li', 'note', 'None yet.'));
}

// ---- The graph of a student's own readings ----

// Okabe and Ito's, as in the report's graphs.
const colours = ['#0072b2', '#e69f00', '#009e73', '#d55e00', '#cc79a7', '#56b4e9'];

function shape(tag, attributes, text = '') {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// Round ticks that take in 0 and all the values, and where each value lies between two pixels.
function axis(values, from, to) {
  const low = Math.min(0, ...values);
  const high = Math.max(0, ...values) || 1;
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 5);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return {ticks: Array.from({length: last - first + 1}, (_, i) => (first + i) * step),
          at: (value) => from + (to - from) * (value / step - first) / (last - first)};
}

function tickText(value) {
  const size = Math.abs(value);
  const short = +value.toPrecision(3);
  return size >= 1e6 || (size > 0 && size < 1e-3) ? short.toExponential() : String(short);
}

function drawPlot(svg, plot) {
  const [left, right, top, bottom] = [72, 455, 38, 228];
  const label = (x, y, text, anchor = 'middle', more = {}) =>
    svg.append(shape('text', {x, y, 'text-anchor': anchor, ...more}, text));
  const xs = plot.series.flatMap((series) => series.x);
  const names = plot.kind === 'bars' || !xs.every(Number.isFinite) ? [...new Set(xs)] : null;
  const slot = names && (right - left) / names.length;
  const x = names ? {ticks: names, at: (name) => left + slot * (names.indexOf(name) + 0.5)}
                  : axis(xs, left, right);
  const y = axis(plot.series.flatMap((series) => series.y).filter(Number.isFinite), bottom, top);
  for (const tick of y.ticks) {
    svg.append(shape('path', {d: `M${left},${y.at(tick)}H${right}`, stroke: tick ? '#e4e4e4' : '#444'}));
    label(left - 6, y.at(tick) + 4, tickText(tick), 'end');
  }
  for (const tick of x.ticks) label(x.at(tick), bottom + 17, names ? tick : tickText(tick));
  label((left + right) / 2, bottom + 37, plot.x);
  label(-(top + bottom) / 2, 13, plot.y, 'middle', {transform: 'rotate(-90)'});
  plot.series.forEach((series, index) => {
    const fill = colours[index % colours.length];
    const points = series.x.map((value, i) => [x.at(value), series.y[i]])
        .filter(([, value]) => Number.isFinite(value)).map(([px, value]) => [px, y.at(value)]);
    const width = 0.8 * slot / plot.series.length;
    if (plot.kind === 'lines')
      svg.append(shape('polyline', {points: points.join(' '), fill: 'none', stroke: fill}));
    for (const [px, py] of points)
      svg.append(plot.kind === 'bars'
        ? shape('rect', {x: px - 0.4 * slot + index * width, y: Math.min(py, y.at(0)), width,
                         height: Math.abs(y.at(0) - py), fill})
        : shape('circle', {cx: px, cy: py, r: points.length > 50 ? 1.5 : 5 - 2 * (index % 2), fill}));
    if (plot.series.length > 1)
      label(left + 200 * (index % 2), 12 + 14 * Math.floor(index / 2), `■ ${series.name}`, 'start',
            {style: `fill: ${fill}`});
  });
}

// Graphs are drawn as they come into view, so that a large class opens at once.
const undrawn = new IntersectionObserver((entries) => {
  for (const {target} of entries.filter((entry) => entry.isIntersecting)) {
    undrawn.unobserve(target);
    drawPlot(target, target.plot);
  }
}, {rootMargin: '100% 0px'});

function plotFigure(plot) {
  const svg = Object.assign(shape('svg', {viewBox: '0 0 480 272', role: 'img'}), {plot});
  undrawn.observe(svg);
  return element('figure', '', svg, element('figcaption', '', 'From this student’s readings'));
}

// ---- One question, and a card for each answer to it ----

const areNamesHidden = () => byId('hide-names').checked;
const fileUrl = (file) => `${encodeURIComponent(data.folder)}/${file.stored}`;

// For an answer with no place of its own: the student's words under the question's heading, if any.
function passageOf(row) {
  const sheet = data.sheets[row.student] ?? '';
  if (row.item === 'total') return sheet;
  const lines = sheet.split('\n').filter((line) => !line.startsWith('|'));
  const levelOf = (line) => line.match(/^(#+) /)?.[1].length ?? Infinity;
  const name = row.question.split(/[ :]/)[0];
  const start = lines.findIndex((line) => levelOf(line) < Infinity && line.split(/\W+/).includes(name));
  if (start < 0) return lines.join('\n');
  const end = lines.findIndex((line, i) => i > start && levelOf(line) <= levelOf(lines[start]));
  return lines.slice(start + 1, end < 0 ? undefined : end).join('\n') ||
         `Nothing was added under ${name}. The rest of the sheet has:\n\n${lines.join('\n')}`;
}

function workOf(row) {
  const {view} = row;
  const parts = [];
  const note = {prose: '', graph: view.is_found ? '' : 'No file of this graph is named.'}[row.note] ??
               (areNamesHidden() ? '' : row.note); // it may name the student's files
  parts.push(element('p', 'note', note));
  if (view.text && !(view.is_found && view.files.length)) parts.push(element('pre', 'prose', view.text));
  if (view.shows_sheet || row.item === 'total') parts.push(element('pre', 'prose sheet', passageOf(row)));
  view.files.forEach((file, index) => {
    const name = (areNamesHidden() ? `File ${index + 1}` : file.name) +
                 (file.is_plabs ? ', among plab’s own files' : '');
    const link = (content) =>
      Object.assign(element('a', '', content), {href: fileUrl(file), target: '_blank', rel: 'noopener'});
    const picture = () => Object.assign(element('img', ''), {loading: 'lazy', src: fileUrl(file)});
    parts.push(file.is_image ? element('figure', '', link(picture()), element('figcaption', '', name))
                             : link(name));
  });
  return parts;
}

function showMark(row) {
  const [points, comment] = row.card.querySelectorAll('input');
  if (points.value !== row.points) points.value = row.points;
  if (comment.value !== row.comment) comment.value = row.comment;
  points.setCustomValidity(isInvalid(row) ? `Give a number from 0 to ${row.max_points}` : '');
  row.card.classList.toggle('done', isDone(row));
  row.card.querySelector('.warning').textContent = hasChanged(row)
    ? 'This answer has changed since it was marked. Enter keeps the mark.'
    : (row.points === '' && row.view.dispute) || '';
}

function focusRow(row) {
  if (!row) return;
  const points = row.card.querySelector('.points');
  points.focus({preventScroll: true});
  points.select();
  row.card.scrollIntoView({block: 'start'});
}

function onKey(row, event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const entry = event.key.length === 1 && shown.bank[letters.indexOf(event.key)];
  if (event.key === 'Enter') {
    if (isInvalid(row)) return void row.card.querySelector('.points').reportValidity();
    if (hasChanged(row) && !event.shiftKey) setMark(row, row.points, row.comment);
    event.target.blur();
    focusRow(listed[listed.indexOf(row) + (event.shiftKey ? -1 : 1)] ?? row);
  } else if (!event.target.matches('.points')) {
    return;
  } else if (event.key === '=') {
    setMark(row, row.max_points, row.comment);
  } else if (event.key === '[' || event.key === ']') {
    showQuestion(questions[questions.indexOf(shown) + (event.key === ']' ? 1 : -1)] ?? shown);
  } else if (entry) {
    toggleComment(row, entry);
  } else if (!/^[a-z]$/i.test(event.key)) {
    return;
  }
  event.preventDefault();
}

function cardOf(row, index) {
  const card = row.card = byId('card').content.firstElementChild.cloneNode(true);
  const [points, comment] = card.querySelectorAll('input');
  if (areNamesHidden()) card.querySelector('h2').append(`Answer ${index + 1}`);
  else card.querySelector('h2').append(row.name ? `${row.name} (${row.student})` : row.student, ' ',
                                       element('small', '', row.submission));
  card.querySelector('.theirs').append(...workOf(row));
  if (row.view.plot) card.querySelector('.ours').append(plotFigure(row.view.plot));
  card.querySelector('.max').append(`of ${row.max_points}`);
  card.oninput = () => setMark(row, points.value, comment.value);
  card.onkeydown = (event) => onKey(row, event);
  card.addEventListener('focusin', () => { current = row; });
  comment.onchange = () => { learnComment(shown, row); showBank(); };
  showMark(row);
  return card;
}

function showProgress() {
  questions.forEach((question, index) => {
    const done = question.rows.filter(isDone).length;
    byId('question').options[index].text = `${question.name}: ${done} of ${question.rows.length} marked`;
  });
  byId('status').textContent = !unsaved.size ? '' : `${unsaved.size} not yet saved` +
    (storageWorks ? '' : '; this browser keeps no drafts, so save before you leave');
}

function showQuestion(question) {
  shown = question;
  byId('question').selectedIndex = questions.indexOf(question);
  const options = {item: question.item, hidesNames: areNamesHidden(), onlyOpen: byId('only-open').checked};
  store(storagePrefix, options);
  listed = question.rows.filter((row) => !options.onlyOpen || !isDone(row));
  // The order of a download is that of the names.
  if (options.hidesNames) listed.sort((a, b) => a.view.fingerprint.localeCompare(b.view.fingerprint));
  undrawn.disconnect();
  byId('answers').replaceChildren(...listed.map(cardOf));
  if (!listed.length) byId('answers').append(element('p', '', 'This question is marked.'));
  showBank();
  current = null;
  focusRow(listed.find((row) => !isDone(row)) ?? listed[0]);
}

// ---- Saving ----

// As plab writes a cell: a ' keeps a spreadsheet from running text, wherever it splits the line.
function csvField(text) {
  const safe = /^-?[\d.]+$/.test(text) ? text :
    text.replace(/(^|[;|\t\n])[ "]*(?=[=+\-@])| (?==[^ =])/g, "$&'");
  return /[,;\t"\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function save() {
  const faulty = questions.find((question) => question.rows.some(isInvalid));
  if (faulty) {
    showQuestion(faulty);
    focusRow(faulty.rows.find(isInvalid));
    return void document.activeElement.reportValidity();
  }
  const cellOf = (row, column) =>
    column === 'points' && row.view && row.points.trim() ? String(pointsOf(row)) : row[column] ?? '';
  const lines = [data.columns, ...data.rows.map((row) => data.columns.map((column) => cellOf(row, column)))];
  const csv = lines.map((cells) => `${cells.map(csvField).join(',')}\r\n`).join('');
  const href = URL.createObjectURL(new Blob(['\uFEFF', csv], {type: 'text/csv'}));
  Object.assign(element('a', ''), {href, download: data.file}).click();
  const saved = [...unsaved];
  unsaved.clear();
  saved.forEach(storeDraft);
  showProgress();
}

// ---- Start ----

const questions = Object.values(data.questions).sort((a, b) => a.order - b.order).map((question) => ({
  ...question,
  bank: [...question.deductions],
  rows: data.rows.filter((row) => row.view && row.item === question.item),
}));
let shown;   // the question
let listed;  // those of its rows that have a card
let current; // the row that has, or last had, the focus

for (const question of questions) {
  byId('question').append(new Option());
  for (const row of question.rows) {
    row.inFile = markOf(row);
    restoreDraft(row);
    learnComment(question, row);
  }
}
document.title = `Marks: ${data.lab}`;
byId('save').onclick = save;
addEventListener('keydown', (event) => {
  if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  save();
});
addEventListener('beforeunload', (event) => {
  if (unsaved.size && !storageWorks) event.preventDefault();
});
if (questions.length) {
  const options = stored(storagePrefix) ?? {};
  byId('hide-names').checked = options.hidesNames;
  byId('only-open').checked = options.onlyOpen;
  byId('question').onchange = () => showQuestion(questions[byId('question').selectedIndex]);
  byId('hide-names').onchange = byId('only-open').onchange = () => showQuestion(shown);
  showQuestion(questions.find((question) => question.item === options.item) ?? questions[0]);
  showProgress();
} else {
  byId('answers').append(element('p', '', 'Nothing here needs a person.'));
}
