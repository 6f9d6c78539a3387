import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';

/** The cores' worth of time in the text of a cgroup's quota and period. Infinity if there is no limit. */
export function coresInQuota(text: string): number {
  const [quota = 0, period = 0] = text.trim().split(/\s+/).map(Number);
  return quota > 0 && period > 0 ? Math.ceil(quota / period) : Infinity;
}

function quotaIn(...files: string[]): number {
  try {
    return coresInQuota(files.map((file) => readFileSync(`/sys/fs/cgroup/${file}`, 'latin1')).join(' '));
  } catch {
    return Infinity;
  }
}

/** Node 20 counts the host's cores, whatever a container's quota allows. */
export function usableCores(): number {
  return Math.min(availableParallelism(), quotaIn('cpu.max'), quotaIn('cpu/cpu.cfs_quota_us', 'cpu/cpu.cfs_period_us'));
}
