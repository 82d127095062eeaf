import { parseArgs } from 'node:util';
import benchmark from './tasks/benchmark.js';
import debug from './tasks/debug.js';
import everyday from './tasks/everyday.js';
import lookup from './tasks/lookup.js';

const TASKS = [lookup, benchmark, debug, everyday];

export const COMMON_HELP = `  --task NAME     Only this one of ${TASKS.map(({ name }) => name).join(', ')}; repeatable
  --runs N        Attempts per task and side; default 3
  --json          Print every attempt, and no table`;

/** Runs `main` with the command line's options. A failure ends in one message. */
export async function withOptions(help, own, main) {
  const common = {
    task: { type: 'string', multiple: true, default: TASKS.map(({ name }) => name) },
    runs: { type: 'string', default: '3' },
    json: { type: 'boolean' },
    help: { type: 'boolean' },
  };
  try {
    const { values } = parseArgs({ options: { ...common, ...own } });
    if (values.help) return console.log(help);
    if (!/^[1-9]\d*$/.test(values.runs)) throw new Error('--runs takes a whole number, 1 or more.');
    await main({ ...values, runs: Number(values.runs), tasks: values.task.map(taskNamed) });
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}

function taskNamed(name) {
  const task = TASKS.find((one) => one.name === name);
  if (!task) throw new Error(`There is no task "${name}". See --help.`);
  return task;
}
