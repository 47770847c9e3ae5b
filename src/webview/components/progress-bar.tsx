import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Progress } from '../../core/base/job.ts';
import { fractionDone, ProgressMeter } from '../../protocol/progress.ts';
import type { Task } from '../app/calls.ts';
import { LinkButton } from './button.tsx';

interface ProgressBarProps {
  progress?: Progress;
  /** Shown until there is a report. */
  task?: string;
  onStop?: () => void;
}

/** One line with a bar, the rate and the time left. It fades in late, so that quick work does not flash. */
export function ProgressBar({ progress, task = 'Working', onStop }: ProgressBarProps): JSX.Element {
  const [meter] = useState(() => new ProgressMeter());
  const detail = useMemo(() => progress && meter.describe(progress), [meter, progress]);
  const fraction = progress && fractionDone(progress);
  const label = progress?.task ?? task;
  return (
    <div class="progress">
      <div
        class={`progress-track${fraction === undefined ? ' endless' : ''}`}
        role="progressbar"
        aria-label={label}
        aria-valuenow={fraction === undefined ? undefined : Math.floor(fraction * 100)}
      >
        <div style={fraction === undefined ? undefined : { width: `${fraction * 100}%` }} />
      </div>
      <span class="ellipsis">{label}</span>
      <span class="muted progress-detail">{detail}</span>
      {onStop && <LinkButton onClick={onStop}>Stop</LinkButton>}
    </div>
  );
}

interface JobProgressProps {
  job: Omit<Task<unknown>, 'run'>;
  task: string;
}

/** The bar of a job, for as long as that runs. */
export function JobProgress({ job: { status, progress, stop }, task }: JobProgressProps): JSX.Element | null {
  return status === 'running' ? <ProgressBar progress={progress} task={task} onStop={stop} /> : null;
}
