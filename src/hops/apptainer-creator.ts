// A lease under Apptainer is an instance, and a folder on its host that holds its files: see apptainer-folder.sh.
import { createHash } from 'node:crypto';
import { quote } from '../base/quote.ts';
import { type Script, scriptArgv } from '../base/script.ts';
import { lastLine, plainLine } from '../base/text.ts';
import { mountFlag } from './container-creator.ts';
import { type Creator, EngineError, type Near, type Wanted } from './creation.ts';
import { engineFailure, type Trouble } from './engine-trouble.ts';
import END from './scripts/apptainer-end.sh';
import IMAGE from './scripts/apptainer-image.sh';
import KEEP from './scripts/apptainer-keep.sh';
import PREPARE from './scripts/apptainer-prepare.sh';
import STATE from './scripts/apptainer-state.sh';

const HAS_SOURCE = /^(\w+:\/\/|(docker-daemon|docker-archive|oci-archive|oci):)/;
const FOR_PULL = /^--(no-https$|authfile=|docker-host=)/;

export const isApptainerPath = (image: string): boolean => /^[./~]|^[^:]*\.(sif|simg|img|sqsh)$/.test(image);

const troubleOf = (image = ''): Trouble[] => [
  [
    /no space left on device|disk quota exceeded/i,
    'no-space',
    'the disk is full, or your quota on it is used up',
    'APPTAINER_CACHEDIR and APPTAINER_TMPDIR move images to another disk.',
  ],
  [/envhop: the name is taken/, 'conflict', 'its name is taken', ''],
  [/envhop: no such image file/, 'not-found', `there is no image ${image}`, 'Give its whole path on that host.'],
  [
    /(manifest|name)[ _]unknown|unauthorized|resource is denied|No such image/i,
    'not-found',
    `there is no image ${image}, or it is private`,
    'Check its name and tag, or use `apptainer registry login` there.',
  ],
  [
    /dial tcp/,
    'not-found',
    `the image ${image} is not there, and its registry cannot be reached from there`,
    'Use it once on a host that has the network and the same home folder, such as the login node.',
  ],
  [
    /\/dev\/fuse|fuse: device not found/,
    'unsupported',
    'this account cannot mount an image file there, for want of FUSE',
    "Add --unsquash to the lease's flags, or name a folder from `apptainer build --sandbox`.",
  ],
  [
    /cannot use cgroups|cgroups? v2/,
    'unsupported',
    'Apptainer cannot limit CPUs or memory there',
    'Leave them out, or set them on a Slurm allocation around it.',
  ],
  [
    /create user namespace|user namespace.*(disabled|not enabled)/i,
    'unsupported',
    'the host lets this account make no user namespace',
    'Ask its administrator to allow that.',
  ],
];

/** Its first FATAL line has the cause, and the later ones only say that it failed. */
const failure = (output: string, { spec }: Wanted): EngineError =>
  engineFailure(`${output}\n${/^FATAL: +(.*)/m.exec(output)?.[1] ?? ''}`, troubleOf(spec.image));

export const apptainerCreator: Creator = {
  kind: 'apptainer',
  noun: 'container',
  client: 'apptainer',
  isContainer: true,
  isDefault: true,
  hasUniqueNames: true,
  takes: ['image', 'gpus', 'cpus', 'memory', 'mounts', 'network', 'flags'],
  refuse: ({ gpus }) => (gpus?.includes(':') ? 'apptainer takes no type of GPU' : undefined),
  async create(near, request) {
    const { name, label, command } = request;
    await call(near, request, PREPARE, await findImage(near, request), quote(...command));
    await start(near, request);
    return { hopName: name, id: label, state: 'running' };
  },
  async find(near, wanted) {
    const [state, status] = await call(near, wanted, STATE);
    if (state !== 'running' && state !== 'stopped') return undefined;
    return { hopName: wanted.name, id: wanted.label, state, exitCode: status ? Number(status) : undefined };
  },
  remove: async (near, known) => void (await call(near, known, END, 'remove')),
  disk: { isInHome: true, start, stop: async (near, known) => void (await call(near, known, END, 'stop')) },
};

/** Runs a script on the lease's folder, and returns the words of its answer. */
async function call(near: Near, wanted: Wanted, script: Script, ...args: string[]): Promise<string[]> {
  const { status, stdout, stderr } = await near.run(scriptArgv(script, wanted.name, wanted.label, ...args));
  if (status !== 0) throw failure(stderr, wanted);
  const words = lastLine(stdout).split(' ');
  if (words[0] !== 'elsewhere') return words;
  const cause = `it runs on ${plainLine(words[1] ?? '', 80)}, and this login has reached another host`;
  throw new EngineError('hop-refused', { cause, advice: 'Set that one as the HostName in your ssh config.' });
}

/** Returns its path on the host. As under Docker, an image that was pulled once is not looked for again. */
async function findImage(near: Near, wanted: Wanted): Promise<string> {
  const { image = '', flags = [] } = wanted.spec;
  const address = HAS_SOURCE.test(image) ? image : `docker://${image}`;
  const digest = createHash('sha256').update(address).digest('hex').slice(0, 12);
  const file = `${address.replace(HAS_SOURCE, '').replace(/\W+/g, '-').slice(-80)}-${digest}.sif`;
  const onLine = (line: string) => {
    if (line === 'pulling') near.progress(`Pulling ${image}`);
    else if (/^INFO: +(Fetching|Extracting|Creating)/.test(line))
      near.progress(`Pulling ${image}: ${line.replace(/^INFO: +|\.+$/g, '')}`);
  };
  const args = isApptainerPath(image) ? [image] : [address, file, ...flags.filter((flag) => FOR_PULL.test(flag))];
  const { status, stdout, stderr } = await near.run(scriptArgv(IMAGE, ...args), { interruptible: true, onLine });
  if (status !== 0) throw failure(stderr, wanted);
  return stdout.trimEnd().split('\n').at(-1) ?? '';
}

async function start(near: Near, wanted: Wanted): Promise<void> {
  const { gpus = '', cpus, memory, network, mounts = [], flags = [] } = wanted.spec;
  const options = [
    // Without these it would have the home folder, and whatever the site mounts everywhere.
    ...['--containall', '--no-mount=hostfs'],
    ...(gpus ? ['--nv'] : []),
    ...(cpus ? [`--cpus=${cpus}`] : []),
    ...(memory ? [`--memory=${memory}`] : []),
    ...(network && network !== 'host' ? ['--net', `--network=${network}`] : []),
    ...mounts.map(mountFlag),
    ...flags,
  ];
  const { stdout, stderr } = await near.run(scriptArgv(KEEP, wanted.name, gpus, ...options), { lasting: true });
  if (lastLine(stdout) !== 'ready') throw failure(stderr + stdout, wanted);
}
