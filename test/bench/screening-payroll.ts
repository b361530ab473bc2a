// A model wrote these lists of everyday names. No real payroll was used, and any likeness to a person is chance.
import { seededRandom } from './screening-variants.ts'

export interface Worker {
  name: string
  /** Where the worker is paid. */
  country: string
  isMuslimName: boolean
  /** The matcher's rules are worked out without these communities. */
  isHeldOut: boolean
}

interface Community extends Omit<Worker, 'name'> {
  given: string
  family: string
}

const community = (country: string, traits: string, given: string, family: string): Community => ({
  country,
  isMuslimName: traits.includes('muslim'),
  isHeldOut: traits.includes('held out'),
  given,
  family,
})

const communities = [
  community(
    'KE',
    '',
    `John Peter James Joseph David Samuel Daniel Paul Stephen Francis Brian Kevin Mary Grace Jane Faith Esther Mercy
    Elizabeth Ann Lucy Margaret Wanjiku Akinyi Njeri`,
    `Mwangi Kamau Otieno Ochieng Odhiambo Njoroge Kariuki Maina Wanjala Wafula Mutua Musyoka Kiprop Cheruiyot Koech
    Onyango Omondi Kimani Ndungu Barasa Nyambura Muthoni Achieng Korir Mutiso`,
  ),
  community(
    'KE',
    'muslim',
    `Mohamed Ali Hassan Abdi Ahmed Hussein Ibrahim Omar Abdullahi Yusuf Said Salim Juma Hamisi Adan Fatuma Amina Halima
    Zainab Khadija`,
    `Mohamed Ali Hassan Abdi Ahmed Hussein Ibrahim Omar Abdalla Said Salim Bakari Athman Noor Farah Osman Issa Rashid
    Mwinyi Warsame`,
  ),
  community(
    'NG',
    '',
    `Emmanuel Chinedu Emeka Oluwaseun Babatunde Ifeanyi Sunday Samuel Victor Michael Tunde Uche Blessing Ngozi Funmilayo
    Chioma Joy Temitope Patience Adaeze`,
    `Okafor Okeke Eze Nwosu Okoro Obi Adeyemi Adebayo Ogunleye Ojo Afolabi Balogun Akpan Udo Etim Johnson Williams
    Oladipo Igwe Chukwu`,
  ),
  community(
    'NG',
    'muslim, held out',
    `Muhammad Abubakar Ibrahim Musa Usman Aliyu Umar Sani Yusuf Abdullahi Suleiman Aminu Kabiru Nasir Ismail Aisha Fatima
    Hauwa Maryam Hadiza`,
    `Muhammad Abubakar Ibrahim Musa Usman Aliyu Umar Bello Garba Lawal Adamu Haruna Yahaya Idris Shehu Yakubu Isah Ahmad
    Saleh Danjuma`,
  ),
  community(
    'UG',
    'held out',
    `Moses Robert Ronald Denis Richard Geoffrey Ivan Fred Patrick Godfrey Sarah Florence Harriet Agnes Betty Prossy Rose
    Annet Juliet Irene`,
    `Okello Mugisha Kato Ssempala Namubiru Nakato Tumusiime Byaruhanga Opio Odongo Mukasa Lubega Wasswa Akello Atim
    Asiimwe Kizito Musoke Nabirye Ouma`,
  ),
  community(
    'ZA',
    'held out',
    `Sipho Thabo Bongani Sibusiso Mandla Themba Johannes Pieter Willem Andile Nomvula Thandiwe Lerato Zanele Maria Anna
    Precious Lindiwe Palesa Nokuthula`,
    `Dlamini Nkosi Ndlovu Khumalo Mokoena Sithole Mahlangu Mthembu Zulu Botha Naidoo Pillay Jacobs Smit Nel Pretorius
    Molefe Ngcobo Venter Govender`,
  ),
  community(
    'GB',
    '',
    `David John Michael Paul Andrew James Robert Mark Richard Thomas Oliver Jack Sarah Emma Susan Claire Laura Helen
    Emily Charlotte`,
    `Smith Jones Taylor Brown Williams Wilson Johnson Davies Patel Robinson Wright Thompson Evans Walker White Roberts
    Green Hall Wood Clarke`,
  ),
  community(
    'GB',
    'muslim, held out',
    `Mohammed Muhammad Imran Tariq Bilal Usman Abdul Asif Khalid Hamza Faisal Zahid Amir Naveed Sajid Ayesha Fatima Sana
    Nasreen Yasmin`,
    `Khan Hussain Ali Ahmed Akhtar Iqbal Mahmood Rahman Malik Shah Begum Miah Uddin Islam Aslam Butt Qureshi Chowdhury
    Rashid Sharif`,
  ),
  community(
    'DE',
    'held out',
    `Thomas Michael Andreas Stefan Christian Markus Jan Lukas Alexander Peter Sabine Anna Julia Katharina Monika Claudia
    Lena Petra Laura Nicole`,
    `Müller Schmidt Schneider Fischer Weber Meyer Wagner Becker Schulz Hoffmann Koch Bauer Richter Klein Wolf Schröder
    Neumann Schwarz Braun Krüger`,
  ),
  community(
    'FR',
    'muslim',
    `Mohamed Ahmed Karim Rachid Youssef Mehdi Samir Mustapha Khaled Mamadou Omar Hamid Nabil Sofiane Ali Fatima Nadia
    Samira Leila Yasmine`,
    `Benali Haddad Saidi Mansouri Cherif Amrani Bouzid Belkacem Hamdi Alaoui Diallo Traore Camara Toure Slimani Brahimi
    Khelifi Ziani Idrissi Salah`,
  ),
  community(
    'ES',
    '',
    `Antonio José Manuel Francisco David Juan Javier Carlos Jesús Miguel Luis María Carmen Ana Laura Isabel Cristina
    Marta Lucía Elena`,
    `García Rodríguez González Fernández López Martínez Sánchez Pérez Gómez Martín Jiménez Hernández Ruiz Díaz Moreno
    Muñoz Álvarez Romero Alonso Navarro`,
  ),
  community(
    'PT',
    'held out',
    `João José António Francisco Manuel Pedro Paulo Carlos Luís Rui Maria Ana Sofia Joana Inês Catarina Teresa Rita Sara
    Beatriz`,
    `Silva Santos Ferreira Pereira Oliveira Costa Rodrigues Martins Sousa Fernandes Gonçalves Gomes Lopes Marques Alves
    Almeida Ribeiro Pinto Carvalho Teixeira`,
  ),
].map(({ given, family, ...traits }) => ({ ...traits, given: given.split(/\s+/), family: family.split(/\s+/) }))

/** Distinct names with no birth dates, as many from each community. Two in five have a third part. */
export function payroll(count = 3_000, seed = 1): Worker[] {
  const random = seededRandom(seed)
  const pick = (names: string[]): string => names[random(names.length)] as string
  const workers = new Map<string, Worker>()
  while (workers.size < count) {
    const { given, family, ...traits } = communities[workers.size % communities.length] as (typeof communities)[number]
    const parts = [pick(given), ...(random(5) < 2 ? [pick(family)] : []), pick(family)]
    const name = parts.join(' ')
    if (new Set(parts).size === parts.length && !workers.has(name)) workers.set(name, { name, ...traits })
  }
  return [...workers.values()]
}

const trades =
  `Trading,Holdings,Engineering,Logistics,Construction,Transport,General Supplies,Services,Investments,Hardware,
  Farms,Motors,Technology,Consulting,Import Export,Foods,Pharmacy,Agencies,Shipping,Industries,Enterprise`.split(/,\s*/)
const brands = `Global,Royal,Star,United,Golden,Prime,Delta,Atlas,Pioneer,Summit,Sunrise,Blue Ocean,East Africa,Alpha,
  Crown,Unity,Metro,Apex,Green Valley,National`.split(/,\s*/)
const forms = ['', 'Ltd', 'Limited', 'Co', 'GmbH', '(Pty) Ltd', 'Company Limited', 'Ltd Nairobi branch']

/** Ordinary firms: a family name or a brand, a trade, and a legal form. */
export function suppliers(count = 3_000, seed = 1): string[] {
  const random = seededRandom(seed)
  const pick = (words: string[]): string => words[random(words.length)] as string
  const families = communities.flatMap(({ family }) => family)
  const names = new Set<string>()
  while (names.size < count)
    names.add([pick(random(3) ? families : brands), pick(trades), pick(forms)].join(' ').trim())
  return [...names]
}
