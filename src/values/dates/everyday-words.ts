// Words that people write and `Intl` does not. `*` is for every language.
import type { Lexicon, Meaning, Unit } from "./lexicon.ts";

/** Each language's words, parted by commas. */
type Words = Record<string, string>;

const AM = Array.from({ length: 12 }, (_, hour) => hour);
const PM = AM.map((hour) => hour + 12);

/** The numbers from one up, parted by commas. A slash parts the forms of one. */
const NUMBERS: Words = {
  en: "a/an/one,two,three,four,five,six,seven,eight,nine,ten,eleven,twelve",
  de: "ein/eine/einem/einer/einen,zwei,drei,vier,fünf,sechs,sieben,acht,neun,zehn,elf,zwölf",
  fr: "un/une,deux,trois,quatre,cinq,six,sept,huit,neuf,dix",
  es: "un/una,dos,tres,cuatro,cinco,seis,siete,ocho,nueve,diez",
  pt: "um/uma,dois/duas,três,quatro,cinco,seis,sete,oito,nove,dez",
  it: "un/uno/una,due,tre,quattro,cinque,sei,sette,otto,nove,dieci",
  nl: "een,twee,drie,vier,vijf,zes,zeven,acht,negen,tien",
  ru: "один/одну/одна,два/две,три,четыре,пять,шесть,семь,восемь,девять,десять",
  zh: "一,两/兩/二,三,四,五,六,七,八,九,十",
  tr: "bir,iki,üç,dört,beş",
  uk: "один/одну,два/дві,три",
  bg: "един/една,два/две,три",
  ro: "o/un,două,trei",
  ca: "un/una,dos/dues,tres",
  sv: "en/ett,två,tre",
  da: "en/et,to,tre",
  nb: "en/ett,to,tre",
  id: "satu,dua,tiga",
  vi: "một",
  hi: "एक,दो",
  bn: "এক,দুই",
  hu: "egy,két",
};

const UNITS: Record<Unit, Words> = {
  year: { en: "yrs", fr: "année,années", tr: "sene", hi: "साल", ar: "عام,أعوام", ru: "лет" },
  month: { en: "mos", zh: "個月,个月", ja: "ヶ月,ケ月,カ月,ヵ月" },
  week: { en: "wks", zh: "星期,个星期,個星期,週,礼拜" },
  day: { "*": "d", zh: "日" },
  hour: { "*": "h", en: "hrs", zh: "个小时,個小時,小時", de: "std" },
  minute: { "*": "min", en: "mins", fr: "mn", zh: "分鐘,分" },
  second: { "*": "s,sec", en: "secs" },
};

const MEANINGS: [Meaning, Words][] = [
  [
    { unit: "year", count: 10 },
    {
      en: "decade,decades",
      hi: "दशक",
      de: "jahrzehnt,jahrzehnte,jahrzehnten",
      fr: "décennie,décennies",
      es: "década,décadas",
      pt: "década,décadas",
    },
  ],
  [
    { direction: -1 },
    {
      en: "before,earlier,back",
      pt: "atrás,faz",
      es: "atrás",
      nl: "terug",
      ru: "тому",
      be: "назад",
      uk: "назад",
      ar: "منذ",
      zh: "以前,之前",
      ro: "în urmă",
      id: "lalu,yang lalu",
      tr: "evvel",
      th: "ก่อน,เมื่อ",
      vi: "cách đây",
      fa: "قبل",
    },
  ],
  [
    { direction: 1 },
    {
      en: "after,later,from now,hence",
      es: "en",
      pt: "daqui a",
      it: "fra",
      tr: "içinde,içerisinde",
      zh: "以后,之后,後",
      hi: "बाद",
      ru: "спустя",
      de: "später",
    },
  ],
  [
    { offset: "day -2" },
    {
      en: "day before yesterday",
      es: "antes de ayer,antier",
      pt: "antes de ontem",
      it: "altro ieri,ieri l'altro,avantieri",
      ar: "أول أمس",
      tr: "önceki gün",
    },
  ],
  [{ offset: "day 2" }, { en: "day after tomorrow" }],
  [{ offset: "day -1" }, { be: "ўчора", uk: "вчора", ar: "يوم أمس,البارحة", zh: "昨日", nl: "gister" }],
  [{ offset: "day 0" }, { zh: "今日", ja: "本日" }],
  [
    { offset: "second 0" },
    {
      en: "just now,right now",
      zh: "刚刚,剛剛",
      ru: "только что",
      de: "gerade eben,soeben",
      fr: "à l'instant",
      ja: "たった今",
      ko: "방금",
    },
  ],
  [
    { hour: 0 },
    {
      en: "midnight",
      fr: "minuit",
      de: "mitternacht",
      es: "medianoche",
      pt: "meia-noite",
      it: "mezzanotte",
      ru: "полночь",
    },
  ],
  [{ hour: 12 }, { en: "noon,midday", fr: "midi", es: "mediodía", pt: "meio-dia", it: "mezzogiorno", ru: "полдень" }],
  [{ hours: AM }, { "*": "am", zh: "早", de: "morgens,früh" }],
  [{ hours: PM }, { "*": "pm", zh: "晚", en: "evening,afternoon" }],
  [{ isClock: true }, { "*": "h", en: "o'clock,hrs", nl: "uur,u", es: "hs,hrs", zh: "点,點,时,時", th: "น,นาฬิกา" }],
  [{ label: "day" }, { zh: "号,號" }],
  [{ isFiller: true }, { en: "about,around,approximately,over,almost,time,on,of,the,local time,st,nd,rd,th" }],
];

export function addEverydayWords(lexicon: Lexicon, language: string): void {
  const add = (words: Words, meaning: Meaning): void => {
    for (const word of `${words["*"] ?? ""},${words[language] ?? ""}`.split(",")) {
      // A language's own use of a letter comes first.
      if (!meaning.unit || !lexicon.get(word)?.unit) lexicon.add(word, meaning);
    }
  };
  for (const [index, forms] of NUMBERS[language]?.split(",").entries() ?? [])
    for (const form of forms.split("/")) lexicon.add(form, { number: index + 1 });
  for (const [unit, words] of Object.entries(UNITS)) add(words, { unit: unit as Unit });
  for (const [meaning, words] of MEANINGS) add(words, meaning);
}
