import { commandsIn } from '../../policy/shell/walk.ts';

const BACKGROUND_JOB = /[^&>|]&(?:[\s)'"]|$)/;

/** A port, or a word for starting a server. */
const SERVER_WORD = /(?:port[= ]|-p ?|:)\d{2,5}\b|\b(?:nohup|setsid|start|tmux|screen|nginx|httpd)\b|daemon|serve/i;

/** Their arguments are often such words, as in `cat server.py` and `curl localhost:8000`. */
const STARTS_NOTHING = new Set(
  `[ apply_patch awk cat cd chmod cp curl cut diff echo fd file find git grep head jq ls mkdir mv nl pgrep pkill printf
  rg rm sed sort stat tail tee test touch tr wc wget which`.split(/\s+/),
);

/** Whether a command line looks as if it could leave a server behind, however soon it ends. */
export function mayStartServer(line: string): boolean {
  if (BACKGROUND_JOB.test(line)) return true;
  if (!SERVER_WORD.test(line)) return false;
  try {
    return [...commandsIn(line)].some((found) =>
      found.kind === 'script'
        ? SERVER_WORD.test(found.path)
        : !STARTS_NOTHING.has(found.program) && SERVER_WORD.test([found.program, ...found.args].join(' ')),
    );
  } catch {
    // It is in the syntax of another shell, or too long to follow.
    return true;
  }
}
