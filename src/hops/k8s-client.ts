// What entering and creating a pod have in common.
import { type Known, MAY_PASS } from './hop.ts';

export const K8S_UNUSABLE: Known = [
  [/context .* does not exist|context was not found/, 'there is no such context', 'See `kubectl config get-contexts`.'],
  [
    /must be logged in|Unauthorized|getting credentials/,
    'the cluster refused the login',
    'Log in again, until `kubectl get pods` works.',
  ],
  [/localhost:8080/, 'kubectl has no cluster set', 'Set KUBECONFIG, or choose one with `kubectl config use-context`.'],
  [
    /connection.* refused|Unable to connect to the server/,
    'the cluster does not answer',
    'Check it with `kubectl cluster-info`.',
    MAY_PASS,
  ],
];
