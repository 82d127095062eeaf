import { createColorPalette, parseAnsiSequences } from 'ansi-sequence-parser';

const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [8.4, 19, 16];
const palette = createColorPalette();

/** Draws a terminal's screen, as `tmux capture-pane -e` prints it. */
export function screenToSvg(screen, columns) {
  const spans = [];
  let [row, column] = [0, 0];
  for (const token of parseAnsiSequences(screen.trimEnd())) {
    for (const [index, text] of token.value.split('\n').entries()) {
      if (index > 0) [row, column] = [row + 1, 0];
      if (text.trim()) spans.push(span(text, token, row, column));
      column += [...text].length;
    }
  }
  const size = `width="${columns * CELL_WIDTH + 2 * MARGIN}" height="${(row + 1) * CELL_HEIGHT + 2 * MARGIN}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, 'DejaVu Sans Mono', monospace" font-size="14" xml:space="preserve">
<title>Codex's terminal interface, working in a container on an SSH host</title>
<rect ${size} rx="8" fill="#16181d"/>
${spans.join('\n')}
</svg>\n`;
}

function span(text, { foreground, decorations }, row, column) {
  const attributes = [
    `x="${(MARGIN + column * CELL_WIDTH).toFixed(1)}" y="${MARGIN + 14 + row * CELL_HEIGHT}"`,
    `fill="${foreground ? palette.value(foreground) : '#e6e6e6'}"`,
    decorations.has('bold') && 'font-weight="bold"',
    decorations.has('dim') && 'opacity=".6"',
  ];
  const escaped = text.trimEnd().replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text ${attributes.filter(Boolean).join(' ')}>${escaped}</text>`;
}
