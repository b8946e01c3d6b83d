import './styles/index.css';
import { createRoot } from 'react-dom/client';
import { subscribe } from './api';
import { App } from './shell/App';
import { listenForShortcuts, runMenuAction } from './shell/commands';
import { followTheme } from './shell/theme';
import { receive } from './state/notices';
import { keepPlanCurrent } from './state/planning';
import { useWizard } from './state/store';

followTheme();
listenForShortcuts();
keepPlanCurrent();
subscribe({
  onNotices(notices) {
    useWizard.setState((state) => notices.reduce(receive, state));
    for (const notice of notices) if (notice.kind === 'menu') runMenuAction(notice.action);
  },
  onLink: (linkProblem) => useWizard.setState({ linkProblem }),
});
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
