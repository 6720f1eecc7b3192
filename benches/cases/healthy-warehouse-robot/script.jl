@enum Heading north east south west

Base.@kwdef mutable struct Robot
    position::CartesianIndex{2} = CartesianIndex(1, 1)
    heading::Heading = east
    visited::Set{CartesianIndex{2}} = Set{CartesianIndex{2}}()
end

const STEPS = Dict(north => CartesianIndex(-1, 0), east => CartesianIndex(0, 1),
                   south => CartesianIndex(1, 0), west => CartesianIndex(0, -1))

function advance!(robot::Robot, shelves::BitMatrix)
    push!(robot.visited, robot.position)
    ahead = robot.position + STEPS[robot.heading]
    if checkbounds(Bool, shelves, ahead) && !shelves[ahead]
        robot.position = ahead
    else
        robot.heading = Heading((Int(robot.heading) + 1) % 4)
    end
end

shelves = falses(6, 8)
shelves[2:2:4, 3:6] .= true
robot = Robot()
foreach(_ -> advance!(robot, shelves), 1:40)
println("facing ", robot.heading, " at ", Tuple(robot.position), " after ", length(robot.visited), " cells")
println("shelves in each row: ", vec(sum(shelves; dims = 2)))
