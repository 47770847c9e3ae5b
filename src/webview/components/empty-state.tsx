import type { ComponentChildren, JSX } from 'preact';
import { Icon } from './icon.tsx';

interface EmptyStateProps {
  icon: string;
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** Fills a view that has nothing to show, and says what to do. */
export function EmptyState({ icon, title, actions, children }: EmptyStateProps): JSX.Element {
  return (
    <div class="empty-state">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children && <div class="empty-state-text">{children}</div>}
      {actions && <div class="empty-state-actions">{actions}</div>}
    </div>
  );
}
