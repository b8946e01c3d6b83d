import { create } from 'zustand';
import { persist } from 'zustand/middleware';

export const themes = ['System', 'Light', 'Dark'] as const;

export const useTheme = create(
  persist((): { theme: (typeof themes)[number] } => ({ theme: 'System' }), { name: 'theme', version: 1 }),
);

export function followTheme(): void {
  const systemDark = matchMedia('(prefers-color-scheme: dark)');
  const paint = (): void => {
    const { theme } = useTheme.getState();
    const dark = theme === 'System' ? systemDark.matches : theme === 'Dark';
    document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  };
  systemDark.addEventListener('change', paint);
  useTheme.subscribe(paint);
  paint();
}
