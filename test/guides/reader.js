// A new user who follows a guide to the letter, in a real terminal. The model is scripted.
import { appendFileSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { lab } from '../../lab/lab.js';
import { ROOT, shellWord, succeeds, which, writeScript } from '../../lab/programs.js';
import { unique } from '../support/hosts.js';
import { PASSWORD } from '../support/login-host.js';
import { inTerminal } from '../support/terminal.js';
import { openTui } from '../support/tui.js';
import { newPerson, newWorld } from '../support/world.js';
import { newRepository } from '../workers/repository.js';
import { Examples, stepsOf } from './markdown.js';

/**
 * `project` is the name of the reader's repository, and `files` are in it. `hosts` gives each of the guide's host names
 * a host of the lab and more ssh options. `examples` says what else in the guide stands for something in the lab.
 */
export async function openGuide(page, context, { project, files, hosts, examples = {} }) {
  const person = newPerson(context);
  const folder = join(person.home, project);
  renameSync(person.project, folder);
  symlinkSync(folder, person.project);
  person.project = folder;
  // The guides name the usual places.
  delete person.env.ENVHOP_HOME;
  person.env.GIT_PAGER = 'cat';
  addHosts(person, hosts);
  context.onTestFinished(() => void succeeds('envhop', ['disconnect'], { env: person.env }));
  const steps = stepsOf(readFileSync(join(ROOT, page), 'utf8'));
  const known = new Examples({ '/Users/me': person.home, ...examples });
  return new Reader(await newWorld({}, person), newRepository(person, files), steps, known);
}

/** Only this person knows the names, so two guides can mean different hosts by one name. */
function addHosts({ home, env }, hosts) {
  const entries = Object.entries(hosts).map(([name, [host, ...options]]) =>
    [`Host ${name}`, ...options, `HostName ${lab.hosts[host].address}`, `HostKeyAlias ${host}`].join('\n '),
  );
  writeFileSync(join(home, '.ssh/config'), [...entries, 'Match all', `Include ${lab.dir}/ssh_config\n`].join('\n'));
  mkdirSync(join(home, 'bin'));
  writeScript(join(home, 'bin/ssh'), `exec ${shellWord(which('ssh'))} -F ${home}/.ssh/config "$@"`);
  env.PATH = `${home}/bin:${env.PATH}`;
}

class Reader {
  #steps;
  #expect;

  constructor(world, repository, steps, examples) {
    Object.assign(this, { world, examples, git: repository.git, atOrigin: repository.atOrigin });
    this.#steps = steps;
    this.#expect = world.context.expect;
    world.context.onTestFinished(({ task }) => {
      if (task.result.state !== 'fail') this.#expect(this.#steps, 'Steps that nobody followed').toEqual([]);
    });
  }

  read = (path) => readFileSync(join(this.world.project, path), 'utf8');

  /** For a section that cannot be followed here. It must name every line, so that a new one is not left out too. */
  leaveOut(heading, ...commands) {
    const lines = this.#take(heading).flatMap(({ text }) => text.trim().split('\n'));
    this.#expect(lines.map((line) => line.replace(/ +# .*/, ''))).toEqual(commands);
  }

  /**
   * Follows the next section, which must have this heading.
   *
   * - `exits` has each command's exit code, unless all are 0.
   * - `turns` has the model's script for each prompt.
   * - `told` is what an agent with no terminal was told.
   * - `before` maps a command to what must happen before it is typed.
   * - `after` maps a line of output to what must happen once it is shown. That gets the screen.
   * - `beforeQuitting` runs when the agent's last turn has ended, and gets the screen.
   * - `atExit` is a question that comes after that, and the answer.
   */
  async follow(heading, { exits, turns = [], told, before = {}, after = {}, ...quitting } = {}) {
    const [codes, scripts] = [[], [...turns]];
    const hooks = { before: new Hooks(before), after: new Hooks(after) };
    let codex;
    const quit = async () => {
      await codex?.quit(quitting);
      codex = undefined;
    };
    for (const { kind, text, lines, path } of this.#take(heading)) {
      if (kind === 'prompt') await codex.ask(text, scripts.shift());
      else if (kind === 'screen') await (codex ? codex.see(lines) : this.#expectShown(lines, told));
      else if (kind === 'file') this.#addTo(path, text);
      else if (kind === 'program') codes.push(await this.#runProgram(text));
      else if (kind === 'command') {
        await quit();
        await hooks.before.take(text)?.();
        if (text.startsWith('envhop codex')) codex = await this.#startCodex(text, lines);
        else codes.push(await this.#run(text, lines, hooks.after));
      } else throw new Error(`Nobody can follow this block under "${heading}":\n${text}`);
    }
    await quit();
    this.#expect(codes, `The exit codes under "${heading}"`).toEqual(exits ?? codes.map(() => 0));
    this.#expect([...scripts, ...hooks.before.unused, ...hooks.after.unused], `Unused in "${heading}"`).toEqual([]);
  }

  #take(heading) {
    this.#expect(this.#steps[0]?.heading, 'The next section with something to do').toBe(heading);
    const count = this.#steps.findIndex((step) => step.heading !== heading);
    return this.#steps.splice(0, count < 0 ? this.#steps.length : count);
  }

  #expectShown(lines, screen) {
    this.#expect(
      this.examples.firstMissing(lines, screen),
      `The guide has a line that this lacks:\n${screen}\n`,
    ).toBeUndefined();
  }

  /** Waits until the screen has these lines, or never will. */
  async #awaitShown(lines, screen) {
    const wanted = lines.join('\n');
    let text;
    const look = () => {
      text = screen();
      const isOver = this.world.model.failures.length > 0 || /exited with \d+$/.test(text);
      return isOver || !this.examples.firstMissing(lines, text) ? wanted : text;
    };
    await this.#expect.poll(look).toBe(wanted);
    this.world.rethrow();
    this.#expectShown(lines, text);
  }

  #addTo(name, text) {
    const path = resolve(this.world.project, name.replace(/^~/, this.world.home));
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, text);
  }

  #runProgram(text) {
    this.#addTo('~/program.mjs', text);
    mkdirSync(join(this.world.home, 'node_modules'));
    symlinkSync(ROOT, join(this.world.home, 'node_modules/envhop'));
    return this.#run('node ~/program.mjs', [], new Hooks({}));
  }

  /** Returns the exit code. Where the guide shows a password prompt, a `y` or `^C`, that is typed. */
  async #run(command, lines, after) {
    // The trap lets the shell outlive Ctrl-C, to print the code.
    const terminal = inTerminal(this.world, `trap : INT; ${this.examples.fillIn(command)}`);
    const screen = () => terminal.screen('-S', '-');
    for (const [index, line] of lines.entries()) {
      const [hook, keys] = [after.take(line), keysFor(line)];
      if (!hook && !keys) continue;
      await this.#awaitShown([...lines.slice(0, index), line.replace(/ y$|\^C/, '')], screen);
      await hook?.(screen());
      if (keys) terminal.tmux('send-keys', '-l', '--', keys);
    }
    await terminal.sees(/exited with \d+$/);
    this.#expectShown(lines, screen());
    return Number(/\d+$/.exec(screen()));
  }

  async #startCodex(command, lines) {
    this.#expect({ lines, command }).toEqual({ lines: [], command: this.#expect.stringMatching(/^[\w :+-]+$/) });
    const tui = await openTui(this.world, command.split(' ').slice(2));
    let answered;
    const turnEnds = () => answered && tui.sees(answered, { timeout: 240_000 });
    return {
      ask: async (prompt, script) => {
        await turnEnds();
        const answer = unique('finished');
        const answering = async (agent) => `${(await script(agent)) ?? ''}\n\n${answer}`;
        await tui.type(this.world.model.turn(answering, '', prompt).prompt);
        answered = answer;
      },
      /** If the guide shows a question, the option that it marks with `›` is picked. */
      see: async (shown) => {
        const unmarked = (text) => text.replaceAll('›', '');
        await this.#awaitShown(shown.map(unmarked), () => unmarked(tui.screen()));
        const option = /› (\d)\./.exec(shown.join('\n'))?.[1];
        if (option) await tui.pickAndGoOn(option);
      },
      quit: async ({ beforeQuitting, atExit }) => {
        await turnEnds();
        await beforeQuitting?.(tui.screen());
        await tui.type('/quit');
        if (atExit) {
          await tui.sees(atExit.question);
          tui.press(atExit.answer, 'Enter');
        }
        await tui.sees(/exited with \d+/);
        this.#expect(tui.screen()).toContain('exited with 0');
      },
    };
  }
}

function keysFor(line) {
  if (line === '^C') return '\x03';
  if (line.endsWith('] y')) return 'y\r';
  return line.endsWith('assword:') ? `${PASSWORD}\r` : undefined;
}

/** Functions by the first words of a line. Each is taken once. */
class Hooks {
  #byWords;

  constructor(byWords) {
    this.#byWords = new Map(Object.entries(byWords));
  }

  get unused() {
    return [...this.#byWords.keys()];
  }

  take(line) {
    const words = this.unused.find((start) => line.startsWith(start));
    const hook = this.#byWords.get(words);
    this.#byWords.delete(words);
    return hook;
  }
}
