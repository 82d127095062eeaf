// One session channel: a command, a shell or SFTP.
import pLimit from 'p-limit';
import type { ServerChannel, Session as SessionChannel, SFTPWrapper } from 'ssh2';
import { messageOf } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { visibleLines } from '../base/visible.ts';
import { shellArgv } from '../machine/account.ts';
import type { Process, TerminalOptions, TerminalSize } from '../machine/programs.ts';
import { withoutFileContents } from '../policy/redact.ts';
import { runOnChannel } from './command.ts';
import { type Host, type HostEvent, logged } from './host.ts';
import { Output } from './output.ts';
import { SftpServer } from './sftp.ts';

/** As with ssh, the exit code of a command that could not be run, or whose link broke. */
const FAILED = 255;
const MAX_VARIABLES = 128;
const SFTP = { action: 'copy', detail: 'SFTP session' } as const;

/** Most clients send their locale unasked, and a container seldom has it. */
const isAccepted = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !/^(LANG|LANGUAGE|LC_.*)$/.test(name);

/** `track` is given the work that must finish before the link closes. */
export function serveSession(session: SessionChannel, host: Host, track: (work: Promise<void>) => void): void {
  const closing = new AbortController();
  const close = () => closing.abort();
  host.ended.addEventListener('abort', close, { signal: closing.signal });
  session.once('close', close);
  const { signal: closed } = closing;

  const variables = new Map<string, string>();
  let terminal: TerminalOptions | undefined;
  let hasStarted = false;

  session.on('env', (accept, reject, { key, val }) => {
    if (!isAccepted(key) || variables.size >= MAX_VARIABLES) return reject?.();
    variables.set(key, val);
    accept?.();
  });
  session.on('pty', (accept, _, request) => {
    terminal = { type: 'term' in request ? `${request.term}` : '', ...sizeOf(request) };
    accept?.();
  });
  let onResize = () => {};
  session.on('window-change', (_accept, _reject, request) => {
    terminal &&= { ...terminal, ...sizeOf(request) };
    onResize();
  });

  async function startShell(line?: string): Promise<Process> {
    const [argv, env] = [shellArgv(host, line), variables.size > 0 ? Object.fromEntries(variables) : undefined];
    if (!terminal) return host.machine.spawn(argv, { env });
    const first = terminal;
    const child = await host.machine.spawnOnTerminal(argv, { ...first, env });
    // Dragging a window sends many sizes. Only the newest waits for its turn.
    const turns = pLimit(1);
    onResize = () => {
      if (turns.pendingCount === 0) turns(() => child.resize(terminal ?? first)).catch(dropError('resizing'));
    };
    if (terminal !== first) onResize();
    return child;
  }

  async function run(channel: ServerChannel, event: HostEvent, start: () => Promise<Process>) {
    const output = new Output(channel, closed);
    const on = { session, channel, output, closed, isTerminal: terminal !== undefined };
    const describe = (status?: number) => (status === undefined ? 'the client left' : `exit ${status}`);
    const status = await logged(host, event, () => runOnChannel(start(), on), describe).catch(async (error) => {
      // The connection's own end says why a link is gone.
      if (!host.machine.failure) await output.toStderr(Buffer.from(`envhop: ${visibleLines(messageOf(error))}\r\n`));
      return FAILED;
    });
    channel.exit(status ?? FAILED);
    channel.end();
  }

  async function runSftp(sftp: SFTPWrapper): Promise<void> {
    const requests = new SftpServer(sftp, host, closed);
    await logged(
      host,
      SFTP,
      () => requests.serve(),
      () => 'ended',
    ).catch((error) => host.say(messageOf(error)));
    sftp.end();
  }

  /** ssh2 drops what is sent before a request is accepted, so nothing may be awaited first. */
  function begin<Channel>(accept: () => Channel, work: (channel: Channel) => Promise<void>): void {
    if (hasStarted) return;
    hasStarted = true;
    track(work(accept()));
  }

  session.on('shell', (accept) => begin(accept, (it) => run(it, { action: 'command', detail: '(shell)' }, startShell)));
  session.on('exec', (accept, _, { command }) =>
    begin(accept, (it) =>
      run(it, { action: 'command', detail: withoutFileContents(command) }, () => startShell(command)),
    ),
  );
  const { sftpServer, folder: cwd } = host;
  if (!sftpServer) session.on('sftp', (accept) => begin(accept, runSftp));
  session.on('subsystem', (accept, reject, { name }) => {
    if (name !== 'sftp' || !sftpServer) return reject?.();
    begin(accept, (it) => run(it, SFTP, () => host.machine.spawn([sftpServer], { cwd })));
  });
}

/** A client with no terminal of its own gives no size. */
const sizeOf = ({ rows, cols }: { rows: number; cols: number }): TerminalSize => ({
  rows: Math.min(rows, 0xffff) || 24,
  columns: Math.min(cols, 0xffff) || 80,
});
