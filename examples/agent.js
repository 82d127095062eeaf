// An agent of the OpenAI Agents SDK whose shell and editor tools run in a target. It needs the package @openai/agents,
// and OPENAI_API_KEY. It asks before nothing, so give it a target where it can do no harm, such as a container.
//
//   node examples/agent.js ssh:gpu1+docker:app /app 'Make the tests pass'
import { Agent, applyDiff, applyPatchTool, run, setTracingDisabled, shellTool } from '@openai/agents';
import { connect, EnvhopError } from 'envhop';

const DEFAULT_TIMEOUT_MS = 120_000;
const DEFAULT_OUTPUT_LENGTH = 20_000;

/**
 * @param {import('envhop').Connection} box
 * @returns {import('@openai/agents').Shell}
 */
function shellIn(box) {
  return {
    async run({ commands, timeoutMs, maxOutputLength }) {
      const length = maxOutputLength || DEFAULT_OUTPUT_LENGTH;
      /** @type {import('@openai/agents').ShellOutputResult[]} */
      const output = [];
      for (const command of commands) {
        try {
          const signal = AbortSignal.timeout(timeoutMs || DEFAULT_TIMEOUT_MS);
          const { stdout, stderr, exitCode } = await box.run(command, { signal });
          const outcome = /** @type {const} */ ({ type: 'exit', exitCode });
          output.push({ stdout: stdout.slice(-length), stderr: stderr.slice(-length), outcome });
        } catch (error) {
          if (!(error instanceof EnvhopError)) throw error;
          // The message says what to do next, so the model gets it. The later commands may rely on this one.
          const isLate = error.code === 'timed-out';
          const stderr = error.message;
          output.push({ stdout: '', stderr, outcome: isLate ? { type: 'timeout' } : { type: 'exit', exitCode: null } });
          break;
        }
      }
      return { output, maxOutputLength };
    },
  };
}

/**
 * The SDK tells the model of an error that one of these throws.
 * @param {import('envhop').Connection} box
 * @returns {import('@openai/agents').Editor}
 */
function editorIn(box) {
  // A file that is not UTF-8 would be damaged by being written back as text.
  const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  /** @param {string[]} argv */
  async function mustRun(argv) {
    const { exitCode, stderr } = await box.run(argv);
    if (exitCode !== 0) throw new Error(stderr);
  }
  return {
    createFile: ({ path, diff }) => box.writeFile(path, applyDiff('', diff, 'create')),
    async updateFile({ path, diff, moveTo = path }) {
      await box.writeFile(moveTo, applyDiff(text.decode(await box.readFile(path)), diff));
      // Two names may be one file.
      if (moveTo !== path) await mustRun(['sh', '-c', '[ "$1" -ef "$2" ] || rm -- "$1"', 'sh', path, moveTo]);
    },
    deleteFile: ({ path }) => mustRun(['rm', '--', path]),
  };
}

const [target, cwd, task] = process.argv.slice(2);
if (!target || !cwd || !task) {
  console.error('Usage: node agent.js TARGET FOLDER TASK');
  process.exit(2);
}

// By default the SDK also uploads each tool call and its output as a trace.
setTracingDisabled(true);

const box = await connect(target, { cwd, onNote: console.error });
try {
  const agent = new Agent({
    name: 'Remote coder',
    instructions: `Your shell and your editor work in ${box.target}, in the folder ${box.cwd}.`,
    tools: [shellTool({ shell: shellIn(box) }), applyPatchTool({ editor: editorIn(box) })],
  });
  const { finalOutput } = await run(agent, task, { maxTurns: 50 });
  console.log(finalOutput);
} finally {
  await box.close();
}
