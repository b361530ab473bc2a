import type { ListEntry } from '../../gateway/screening/matching/entry.ts'
import { indexOf } from '../support/name-index.ts'
import { finds, type Share, shareOf } from './screening-accuracy.ts'

// Made-up people, each in their own script and as a passport would spell them. The spellings are model-labelled.
const samples = {
  Cyrillic: `Евгений Щербаков=Yevgeniy Shcherbakov; Юлия Хохлова=Julia Khokhlova; Фёдор Жуковский=Fyodor Zhukovsky;
    Ксения Цветкова=Xenia Tsvetkova; Григорій Гончаренко=Hryhorii Honcharenko; Олексій Зінченко=Oleksiy Zinchenko;
    Ђорђе Живковић=Djordje Zivkovic; Љубица Чолић=Ljubica Colic; Цветан Ангелов=Tsvetan Angelov;
    Нұрлан Жақыпов=Nurlan Zhakypov; Вячеслав Дьяченко=Viatcheslav Diatchenko; Уладзімір Кавалёў=Uladzimir Kavaliou`,
  Greek: `Γεώργιος Παπαδάκης=Georgios Papadakis; Ελένη Χατζηδάκη=Eleni Hatzidaki; Ευάγγελος Μπακάλης=Evangelos Bakalis;
    Βασιλική Ντούκα=Vasiliki Douka; Χρήστος Οικονόμου=Christos Oikonomou; Θεόδωρος Ψαράς=Theodoros Psaras;
    Ιωάννης Τσακίρης=Ioannis Tsakiris; Σταύρος Ξενάκης=Stavros Xenakis; Φωτεινή Γκίκα=Fotini Gika;
    Δημήτριος Αντωνίου=Dimitrios Antoniou; Αικατερίνη Λάμπρου=Aikaterini Lambrou; Μιχάλης Ζαφειρίου=Michalis Zafeiriou`,
  Armenian: `Արամ Հակոբյան=Aram Hakobyan; Անահիտ Գրիգորյան=Anahit Grigoryan; Տիգրան Խաչատրյան=Tigran Khachatryan;
    Լուսինե Մկրտչյան=Lusine Mkrtchyan; Գևորգ Ղազարյան=Gevorg Ghazaryan; Հովհաննես Ավետիսյան=Hovhannes Avetisyan;
    Նարինե Ջանոյան=Narine Janoyan; Վահան Ծատուրյան=Vahan Tsaturyan; Երվանդ Պողոսյան=Yervand Poghosyan;
    Շուշան Թորոսյան=Shushan Torosyan; Ռուբեն Քոչարյան=Ruben Kocharian; Աշոտ Սարգսյան=Ashot Sarkisian`,
  Georgian: `გიორგი ბერიძე=Giorgi Beridze; ნინო კაპანაძე=Nino Kapanadze; დავით გელაშვილი=Davit Gelashvili;
    თამარ მაისურაძე=Tamar Maisuradze; ლევან წიკლაური=Levan Tsiklauri; ქეთევან ჯაფარიძე=Ketevan Japaridze;
    ზურაბ ჭანტურია=Zurab Chanturia; ვახტანგ ყიფიანი=Vakhtang Kipiani; მანანა ღლონტი=Manana Ghlonti;
    შოთა ხუციშვილი=Shota Khutsishvili; ეკა ჟვანია=Eka Zhvania; ოთარ ჩხეიძე=Otar Chkheidze`,
  Arabic: `طارق المنصوري=Tariq al-Mansouri; سميرة الخطيب=Samira al-Khatib; منذر الجبوري=Munther al-Jubouri;
    هشام بلقاسم=Hicham Belkacem; نبيل حداد=Nabil Haddad; لبنى درويش=Lubna Darwish; عصام الشمري=Issam al-Shammari;
    بهرام فرهادی=Bahram Farhadi; منوچهر گلستانی=Manouchehr Golestani; ظفر چوہدری=Zafar Chaudhry;
    معتز النجار=Moataz el-Naggar; وفاء بركات=Wafaa Barakat`,
  Hebrew: `אביגיל רוזנברג=Avigail Rosenberg; שלמה מזרחי=Shlomo Mizrahi; יצחק פרידמן=Yitzhak Friedman; רבקה אזולאי=Rivka Azoulay;
    אורי גולדשטיין=Uri Goldstein; תמר ביטון=Tamar Biton; מרדכי שפירא=Mordechai Shapira; נועה דהן=Noa Dahan;
    גלעד פרץ=Gilad Peretz; חיים אוחיון=Haim Ohayon; איתן ברקוביץ=Eitan Berkowitz; יעל אשכנזי=Yael Ashkenazi`,
  Devanagari: `राजेश वर्मा=Rajesh Verma; सुनीता चतुर्वेदी=Sunita Chaturvedi; अमरनाथ सक्सेना=Amarnath Saxena;
    लक्ष्मी अय्यर=Lakshmi Iyer; गणपत पटवर्धन=Ganpat Patwardhan; कमला बनर्जी=Kamala Banerjee; दीपक मल्होत्रा=Deepak Malhotra;
    भरत थापा=Bharat Thapa; संजय कुलकर्णी=Sanjay Kulkarni; पवन भटनागर=Pawan Bhatnagar; ज्योति सहगल=Jyoti Sehgal;
    मदन खड्का=Madan Khadka`,
  Thai: `สมชาย วงศ์สวัสดิ์=Somchai Wongsawat; สุดารัตน์ ศรีสุข=Sudarat Srisuk; ประเสริฐ เจริญผล=Prasert Charoenphon;
    กนกวรรณ ทองดี=Kanokwan Thongdee; วิชัย แสงจันทร์=Wichai Saengchan; นภาพร บุญมา=Napaporn Boonma;
    อนันต์ รัตนกุล=Anan Rattanakul; มาลี พรหมมา=Malee Promma; ธนากร ชัยมงคล=Thanakorn Chaimongkol;
    ปรีชา สุวรรณ=Preecha Suwan; อรุณี แก้วมณี=Arunee Kaewmanee; ณัฐพล อินทร์แก้ว=Nattapon Inkaew`,
  Hangul: `박지훈=Park Ji-hoon; 이서연=Lee Seo-yeon; 최민재=Choi Min-jae; 정다은=Chung Da-eun; 강태호=Kang Tae-ho;
    윤보라=Yoon Bo-ra; 임재석=Lim Jae-suk; 한예슬=Han Ye-seul; 조병철=Cho Pyong-chol; 신동혁=Shin Dong-hyuk;
    류경희=Ryu Kyung-hee; 송하늘=Song Ha-neul`,
  'Chinese and Japanese': `赵建华=Zhao Jianhua; 孙丽娟=Sun Lijuan; 郭志强=Guo Zhiqiang; 邓晓梅=Deng Xiaomei; 陳嘉欣=Chan Ka Yan;
    黃偉文=Wong Wai Man; 蔡宗翰=Tsai Tsung-han; 林俊傑=Lim Choon Kiat; 山本健太=Yamamoto Kenta; 中村恵=Nakamura Megumi;
    長谷川誠=Hasegawa Makoto; 吉田直樹=Yoshida Naoki`,
}

export interface ScriptResult extends Share {
  script: string
  example: string
}

/** How often a name in each script finds its Latin spelling, when that is added to a list. */
export function scriptRecall(list: ListEntry[]): ScriptResult[] {
  const scripts = Object.entries(samples).map(([script, text]) => ({
    script,
    people: text.split(';').map((pair) => pair.trim().split('=') as [native: string, latin: string]),
  }))
  const added = scripts.flatMap(({ people }) => people.map(([, latin]) => toEntry(latin)))
  const index = indexOf([...list, ...added])
  return scripts.map(({ script, people }) => ({
    script,
    example: people[0]?.[0] ?? '',
    ...shareOf(people, ([native, latin]) => finds(index, native, latin)),
  }))
}

function toEntry(name: string): ListEntry {
  return { id: name, type: 'person', names: [{ name, kind: 'primary' }], birthDates: [], programs: [] }
}
