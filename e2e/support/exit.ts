import { toProblem } from '../../shared/errors';

export function exitWith(error: unknown) {
  const { message, advice } = toProblem(error);
  console.error(advice ? `${message} ${advice}` : message);
  process.exit(1);
}
