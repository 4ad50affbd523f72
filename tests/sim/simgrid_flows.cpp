// Reads links and flows, and prints when each flow ends in SimGrid.
//
//   LINKS FLOWS
//   RATE                        for each link
//   START BYTES HOPS LINK...    for each flow
#include <cstdio>
#include <iostream>
#include <simgrid/s4u.hpp>

namespace sg = simgrid::s4u;

int main(int argc, char **argv)
{
    sg::Engine engine(&argc, argv);
    // The raw model, which SimGrid 3.32 does not know by that name: no factors, and nothing of TCP.
    for (const char *setting :
         {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"})
        sg::Engine::set_config(setting);
    auto *zone = sg::create_full_zone("zone");
    size_t link_count = 0, flow_count = 0;
    std::cin >> link_count >> flow_count;

    std::vector<sg::Link *> links;
    for (double rate = 0; links.size() < link_count && std::cin >> rate;)
        links.push_back(zone->create_link(std::to_string(links.size()), rate)->seal());

    std::vector<double> ends(flow_count);
    std::vector<std::pair<sg::Host *, std::function<void()>>> senders;
    for (size_t flow = 0; flow < flow_count; flow++) {
        double start = 0;
        uint64_t bytes = 0;
        size_t hops = 0;
        std::cin >> start >> bytes >> hops;
        std::vector<sg::LinkInRoute> route;
        for (size_t link = 0; route.size() < hops && std::cin >> link;)
            route.emplace_back(links.at(link));
        auto *from = zone->create_host("from" + std::to_string(flow), 1)->seal();
        auto *to = zone->create_host("to" + std::to_string(flow), 1)->seal();
        zone->add_route(from->get_netpoint(), to->get_netpoint(), nullptr, nullptr, route, false);
        senders.emplace_back(from, [=, &ends] {
            sg::this_actor::sleep_until(start);
            sg::Comm::sendto(from, to, bytes);
            ends[flow] = sg::Engine::get_clock();
        });
    }
    zone->seal();
    for (const auto &[host, send] : senders)
        sg::Actor::create("sender", host, send);
    engine.run();
    for (const double end : ends)
        std::printf("%.12g\n", end);
}
