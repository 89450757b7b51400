// Two threads in containers, regular expressions and streams, for the given CPU seconds in all.
#include <algorithm>
#include <ctime>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

using Words = std::vector<std::string>;

static Words make_words(std::mt19937 &random)
{
    Words words(4000);
    for (auto &word : words)
        std::generate_n(std::back_inserter(word), 3 + random() % 20, [&] { return char('a' + random() % 6); });
    return words;
}

template <typename Map> static size_t count_words(const Words &words)
{
    Map counts;
    for (const auto &word : words)
        counts[word]++;
    return counts.size();
}

static size_t match_words(const Words &words)
{
    static const std::regex pattern("(a|b)+c[d-f]*");
    return std::count_if(words.begin(), words.begin() + 300, [](auto word) { return std::regex_search(word, pattern); });
}

static size_t print_words(Words words)
{
    std::ostringstream text;
    std::stable_sort(words.begin(), words.end());
    for (const auto &word : words)
        text << word << ' ' << word.size() * 0.5;
    return text.str().size();
}

static void work(double seconds, unsigned seed, size_t *total)
{
    const std::function<size_t(const Words &)> steps[] = {count_words<std::map<std::string, int>>,
                                                          count_words<std::unordered_map<std::string, long>>,
                                                          match_words, print_words};
    std::mt19937 random(seed);
    while (std::clock() < seconds * CLOCKS_PER_SEC) {
        Words words = make_words(random);
        for (const auto &step : steps)
            *total += step(words);
    }
}

int main(int, char **argv)
{
    size_t totals[2] = {};
    std::thread other(work, std::stod(argv[1]), 1, &totals[1]);
    work(std::stod(argv[1]), 2, &totals[0]);
    other.join();
    return totals[0] + totals[1] == 0;
}
