// What pagers call their links, in the web's larger languages.
const anyOf = (words: string): string =>
  words
    .trim()
    .split(/\s*,\s*/)
    .join("|");

const NEXT =
  anyOf(String.raw`next, older, earlier, weiter, n[äa]e?chste[rs]?, vor(?:wärts)?, ältere, suivante?s?, plus anciens?, siguientes?, antigu[ao]s,
  pr[óo]xim[ao], seguinte, successiv[aoie], avanti, volgende, oudere?, nästa, neste, næste, äldre, seuraava, następn[aey], dalej, starsze,
  další, ďalšia, następna, következő, următoare?a?, înainte, sonraki, ileri, berikutnya, selanjutnya, tiếp, sau, далее, дальше, впер[её]д,
  след(?:ующ\p{L}+)?, наступн\p{L}+, далі, следваща, επόμεν\p{L}+, التالي\p{L}?, بعدی, הבא, अगला, ถัดไป`);
const NEXT_UNSPACED = "下一?[页頁]|后一?页|後一?頁|次の|次へ|次ペ|^次$|다음";
const OTHER =
  anyOf(String.raw`prev(?:ious)?, newer, back, first, last, end, zurück, vorherige[rs]?, erste, letzte, ende, pr[ée]c[ée]dente?s?, derni[eè]re?, fin,
  anterior(?:es)?, [úu]ltim[ao], vorige, laatste, poprzedni[ae]?, ostatnia, назад, пред(?:ыдущ\p{L}+)?, последн\p{L}+, конец`);

const asWord = (words: string): string => String.raw`(?<!\p{L})(?:${words})(?!\p{L})`;

export const SAYS_NEXT = new RegExp(`${asWord(NEXT)}|${NEXT_UNSPACED}`, "iu");
export const SAYS_OTHER = new RegExp(`${asWord(OTHER)}|上一?[页頁]|[尾末首][页頁]|前へ|最後|이전`, "iu");
export const SAYS_MORE =
  /^\W*((load|show|view|see) )?more( \w+){0,2}\W*$|^mehr( laden| anzeigen)?$|^(voir|afficher) plus$|^(ver|cargar) más$|加载更多/i;
/** In a class or a picture's name, where words are run together. */
export const NAMES_NEXT =
  /next(?!gen|js|cloud)|forward|(arrow|chevron|angle|caret|icon)[-_ ]?r(ight)?\b|right[-_ ]?arrow/i;
export const ARROW = /^[›>→▶►▸❯⟩〉＞⇨➔➜]$/;
export const DOUBLE_ARROW = /^(»|>>|››|≫)$/;
