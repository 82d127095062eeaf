import {
  awaitJob,
  CLUSTER_VARIABLES,
  canRunKubernetes,
  startKubernetes,
  startPod,
  startSlurm,
} from '../../lab/clusters.js';
import { newUser } from '../../lab/lab.js';
import { must } from '../../lab/programs.js';
import { interleave, program, report, reportRatio } from '../measure.js';
import { echoIn, mcpIn } from '../rig.js';

export default async function clusters() {
  const user = newUser();
  const env = Object.assign(user.env, CLUSTER_VARIABLES);
  async function compare(work, target, argv, goal) {
    const mcp = await mcpIn(target, user);
    const [plain, ours] = await interleave(41, program([...argv.split(' '), 'echo', 'hello'], { env }), echoIn(mcp));
    reportRatio(work, ours, plain, goal);
    await mcp.close();
  }
  startSlurm();
  const job = awaitJob(must('sbatch', ['--parsable', '-o/dev/null', '-D/', '--wrap=sleep 9999'], { env }).trim());
  await compare('echo in an allocation / srun', `slurm:${job}`, `srun --overlap --chdir=/ --jobid=${job}`, 0.2);
  if (!canRunKubernetes()) return report('echo in a pod', "skipped: the lab's Kubernetes needs cgroup v1");
  startKubernetes();
  startPod('bench');
  await compare('echo in a pod / kubectl exec', 'k8s:bench', 'kubectl exec bench --', 0.06);
}
