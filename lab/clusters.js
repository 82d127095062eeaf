// Apptainer, and one-node Kubernetes and Slurm, inside the running lab. `lab/run.js --clusters` installs their programs.
import { copyFileSync, mkdirSync, statfsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lab } from './lab.js';
import { condaFolder } from './prepare.js';
import { must, ROOT, succeeds, writeScript } from './programs.js';

const CGROUP_V2 = 0x63677270;
export const canRunKubernetes = () => statfsSync('/sys/fs/cgroup').type !== CGROUP_V2;

/** With these, a person's own clients find the clusters. */
export const CLUSTER_VARIABLES = {
  KUBECONFIG: join(lab.dir, 'k8s/kubeconfig'),
  KUBECACHEDIR: join(lab.dir, 'k8s/cache'),
  SLURM_CONF: join(lab.dir, 'slurm/slurm.conf'),
};

const env = { PATH: lab.path, ...CLUSTER_VARIABLES };

/** Test files share the lab, and run at the same time. The first to ask starts it, and the others wait. */
function once(name, start) {
  const folder = join(lab.dir, `${name}-started`);
  if (succeeds('mkdir', [folder])) {
    try {
      start();
      writeFileSync(join(folder, 'well'), '');
    } finally {
      writeFileSync(join(folder, 'over'), '');
    }
  }
  must('sh', ['-c', `until [ -e over ]; do sleep .2; done; [ -e well ] || ! echo ${name} did not start`], {
    cwd: folder,
  });
}

export const startKubernetes = () => once('k8s', runKubernetes);

export const startSlurm = () => once('slurm', runSlurm);

function runKubernetes() {
  const programs = join(condaFolder('kubernetes'), 'bin');
  must(join(ROOT, 'lab/kubernetes.sh'), [lab.dir, programs], { env });
  symlinkSync(join(programs, 'kubectl'), join(lab.dir, 'bin/kubectl'));
}

function runSlurm() {
  const dir = join(lab.dir, 'slurm');
  mkdirSync(dir);
  copyFileSync(join(ROOT, 'lab/slurm.sh'), join(dir, 'start'));
  must('ssh', ['admin@h1', 'sudo', 'bash', join(dir, 'start'), dir], { env });
}

/** Puts Apptainer on the PATH of a host's user, in its unprivileged mode. Returns an image, which as a folder needs no FUSE. */
export function installApptainer(host) {
  const folder = join(lab.dir, `apptainer-${host}`);
  // The hosts do not see the checkout. Links are quicker, but cannot cross file systems.
  must('sh', ['-c', 'cp -al "$1" "$2" 2>/dev/null || cp -aT "$1" "$2"', 'sh', condaFolder('apptainer'), folder]);
  writeScript(join(folder, 'apptainer'), `PATH=$PATH:${folder}/bin exec ${folder}/bin/apptainer "$@"`);
  const build = `bin/apptainer build --sandbox busybox ${lab.dir}/busybox`;
  // Only the profile puts ~/bin on PATH.
  must('ssh', [host, `mkdir -p bin && ln -s ${folder}/apptainer bin/ && ${build}`], { env });
  return '/home/dev/busybox';
}

export const kubectl = (args, input) => must('kubectl', args.split(' '), { env, input }).trim();

/** `spec` overrides the pod's, and `container` each container's. */
export function createPod(name, { containers = ['main'], namespace = 'default', container, ...spec } = {}) {
  const own = (each) => ({ name: each, env: [{ name: 'LAB_HOST', value: `${name}-${each}` }], ...container });
  const all = containers.map((each) => ({ image: 'busybox', imagePullPolicy: 'Never', ...own(each) }));
  const always = { nodeName: 'node1', hostNetwork: true, terminationGracePeriodSeconds: 0 };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace } };
  kubectl('create --validate=false -f -', JSON.stringify({ ...pod, spec: { ...always, containers: all, ...spec } }));
}

export function startPod(name, options = {}) {
  createPod(name, options);
  kubectl(`wait --timeout=90s --for=condition=Ready -n ${options.namespace ?? 'default'} pod/${name}`);
}

/** Runs a Slurm client as the user of the login node. */
export const onLoginNode = (command) => must('ssh', ['h1', command], { env }).trim();

export const submitJob = (options = '') => onLoginNode(`sbatch --parsable -o /dev/null ${options} --wrap 'sleep 9999'`);

export const awaitJob = (id, state = 'R') =>
  onLoginNode(`until [ "$(squeue -h -t all -j ${id} -o %t)" = ${state} ]; do sleep .1; done; echo ${id}`);
