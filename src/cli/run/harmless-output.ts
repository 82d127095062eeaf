// A target's text must not drive the terminal. Colours and what a progress bar needs are let through.

const ESC = '\x1b';
/** Colours, erasing a line, and moving to a column or up. */
const HARMLESS = new RegExp(`^(${ESC}\\[[0-9;:]{0,60}m|${ESC}\\[\\d{0,3}[AGK]|[\\b\\t\\n\\r])$`);
/** A sequence with parameters, one with a text such as a title, any other, or a control character. */
const CONTROL = new RegExp(
  `${ESC}\\[[0-?]*[ -/]*[@-~]|${ESC}\\][^\\p{Cc}]*(\x07|${ESC}\\\\)|${ESC}[ -/]*[0-~]|\\p{Cc}`,
  'gu',
);
const UNFINISHED = new RegExp(`${ESC}(\\[[0-?]{0,60})?$`);

/** Filters output that is cut anywhere. */
export function harmlessOutput(): { next(bytes: Buffer): string; end(): string } {
  const decoder = new TextDecoder();
  let [held, isColoured, isInLine] = ['', false, false];
  const filter = (text: string) => {
    const shown = text.replace(CONTROL, (found) => (HARMLESS.test(found) ? found : ''));
    isColoured ||= shown.includes(ESC);
    if (shown) isInLine = !shown.endsWith('\n');
    return shown;
  };
  return {
    next(bytes) {
      const text = held + decoder.decode(bytes, { stream: true });
      held = UNFINISHED.exec(text)?.[0] ?? '';
      return filter(text.slice(0, text.length - held.length));
    },
    /** What envhop says next starts on a line of its own, in the usual colours. */
    end: () => filter(decoder.decode()) + (isColoured ? `${ESC}[0m` : '') + (isInLine ? '\n' : ''),
  };
}
