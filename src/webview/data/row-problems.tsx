import type { JSX } from 'preact';
import { isDamage } from '../../core/base/errors.ts';
import { plural } from '../../core/base/format.ts';
import { describeFailure, type Failure } from '../../protocol/rpc.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import type { Rows } from './use-rows.ts';

/** Says where damaged rows stop and how far to trust them, or why they could not be fetched. */
export function RowProblems({ rows: { grid, count }, noun }: { rows: Rows; noun: string }): JSX.Element {
  const damage = count.value?.damage;
  const failed = count.error ?? (grid.pages.failure as Error | undefined);

  function retry(): void {
    grid.pages.retry();
    if (count.error) count.retry();
  }

  return (
    <>
      {damage && (
        <Banner level={damage.code === 'checksum' ? 'error' : 'warning'}>
          <strong>{verdict(damage, grid.rowCount, noun)}</strong> {describeFailure(damage)}
        </Banner>
      )}
      {count.value?.notices?.map(({ message }) => (
        <Banner key={message}>{message}</Banner>
      ))}
      {failed && !(damage && isDamage(failed)) && <ErrorBanner error={failed} onRetry={retry} />}
    </>
  );
}

function verdict({ code, details }: Failure, rows: number, noun: string): string {
  if (rows === 0) return `No ${noun}s can be read.`;
  if (code === 'checksum')
    return 'Any of these rows may be wrong: the data has changed, and nothing tells where.';
  if (details?.badRows && code !== 'truncated')
    return `${plural(details.badRows, `${noun} is`, `${noun}s are`)} left out, and later ones move up.`;
  const stop = `The data stops after ${plural(rows, noun)}.`;
  return code === 'corrupt'
    ? `${stop} The damage may begin earlier, so the last of them may be wrong.`
    : stop;
}
